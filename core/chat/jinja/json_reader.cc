#include "core/chat/jinja/json_reader.h"

#include <simdjson.h>

#include <optional>

#include "core/base/pacing.h"
#include "core/chat/jinja/dict.h"
#include "core/chat/jinja/numbers.h"
#include "core/chat/jinja/sequence.h"
#include "core/text/json_parser.h"

namespace tokenfeed::jinja {
namespace {

namespace ondemand = simdjson::ondemand;

void Check(simdjson::error_code error) {
  switch (error) {
    case simdjson::SUCCESS:
      return;
    case simdjson::MEMALLOC:
      throw std::bad_alloc();
    case simdjson::UTF8_ERROR:
      Fail("it is not valid UTF-8");
    case simdjson::STRING_ERROR:
      Fail("a string has a bad escape, or half of a surrogate pair");
    case simdjson::UNESCAPED_CHARS:
      Fail("a string has a line break or other control character that is not escaped");
    case simdjson::NUMBER_ERROR:
      Fail("a number is malformed, or too large for a float");
    default:
      Fail("it is not one whole JSON array or object");
  }
}

template <typename T>
T Checked(simdjson::simdjson_result<T> result) {
  Check(result.error());
  return std::move(result).value_unsafe();
}

}  // namespace

class JsonReader::Parser {
 public:
  Value Read(Runtime& runtime, std::string_view json, Origin origin) {
    runtime_ = &runtime;
    origin_ = origin;
    pending_.clear();
    padded_.clear();
    PacedAppend(padded_, json);
    std::fill_n(padded_.Room(JsonParser::kPadding), JsonParser::kPadding, ' ');
    ondemand::document document = Checked(parser_.Iterate({padded_.data(), padded_.size()}));
    const Value value = ReadValue(Checked(document.get_value()), 0);
    if (document.current_location().error() != simdjson::OUT_OF_BOUNDS) Check(simdjson::TAPE_ERROR);
    return value;
  }

 private:
  Value ReadValue(ondemand::value json, int depth) {
    constexpr int kMaxDepth = 200;
    if (depth > kMaxDepth) Fail("values lie more than %d deep in one another", kMaxDepth);
    return ReadBare(json, depth).With(origin_);
  }

  Value ReadBare(ondemand::value& json, int depth) {
    switch (Checked(json.type())) {
      case ondemand::json_type::array:
        return ReadArray(Checked(json.get_array()), depth);
      case ondemand::json_type::object:
        return ReadObject(Checked(json.get_object()), depth);
      case ondemand::json_type::string:
        return Value::Text(runtime_->Copy(Checked(json.get_string())));
      case ondemand::json_type::boolean:
        return Value::Bool(Checked(json.get_bool()));
      case ondemand::json_type::number:
        return ReadNumber(json);
      default:
        if (!Checked(json.is_null())) Check(simdjson::N_ATOM_ERROR);
        return Value::None();
    }
  }

  // simdjson only checks the spelling. Its integers have 64 bits, and version 3.0 misreads a
  // fraction of 20 digits or more that follows "0.".
  static Value ReadNumber(ondemand::value& json) {
    const std::string_view spelling = json.raw_json_token();
    Check(json.get_double().error());
    if (spelling.find_first_of(".eE") != std::string_view::npos) {
      return Value::Float(*ParseFloat(spelling));
    }
    const std::optional<Int> integer = ParseInteger(spelling, 10);
    if (!integer) Check(simdjson::NUMBER_ERROR);
    return Value::Integer(*integer);
  }

  Value ReadArray(ondemand::array array, int depth) {
    const size_t first = pending_.size();
    for (auto item : array) {
      Checkpoint();
      pending_.push_back(ReadValue(Checked(item), depth + 1));
    }
    ListWriter list(*runtime_, pending_.size() - first);
    PacedForEach(std::span(pending_).subspan(first), [&](const Value& item) { list.Add(item); });
    pending_.resize(first);
    return list.Finish();
  }

  Value ReadObject(ondemand::object object, int depth) {
    const size_t first = pending_.size();
    for (auto member : object) {
      ondemand::field field = Checked(std::move(member));
      pending_.push_back(Value::Text(runtime_->Copy(Checked(field.unescaped_key())), origin_));
      pending_.push_back(ReadValue(field.value(), depth + 1));
    }
    Dict* const dict = Dict::Make(*runtime_, (pending_.size() - first) / 2);
    for (size_t i = first; i < pending_.size(); i += 2) {
      dict->Set(*runtime_, pending_[i], pending_[i + 1]);
    }
    pending_.resize(first);
    return Value::Of(dict);
  }

  JsonParser parser_;
  Buffer<char> padded_;
  Buffer<Value> pending_;  // The items, or the keys and values, of all that is still open.
  Runtime* runtime_ = nullptr;
  Origin origin_;
};

JsonReader::JsonReader() : parser_(std::make_unique<Parser>()) {}
JsonReader::~JsonReader() = default;

Value JsonReader::Read(Runtime& runtime, std::string_view json, Origin origin) {
  return parser_->Read(runtime, json, origin);
}

void Reattribute(const Value& value, Origin origin) {
  Checkpoint();
  // What was read lives in the runtime's memory, which is writable, and is shared with nothing.
  const_cast<Value&>(value).origin = origin;
  if (value.is(Kind::kList)) {
    for (const Value& item : value.items()) Reattribute(item, origin);
  } else if (value.is(Kind::kDict)) {
    for (const Entry& entry : value.dict->entries()) {
      Reattribute(entry.key, origin);
      Reattribute(entry.value, origin);
    }
  }
}

}  // namespace tokenfeed::jinja
