#include "core/records/json_record.h"

#include <simdjson.h>

#include <algorithm>
#include <new>
#include <optional>
#include <string>
#include <vector>

#include "core/base/status.h"
#include "core/base/work_context.h"
#include "core/text/json_parser.h"

namespace tokenfeed {
namespace {

namespace ondemand = simdjson::ondemand;

static_assert(JsonRecordParser::kPadding >= JsonParser::kPadding);

absl::Status Check(simdjson::error_code error) {
  switch (error) {
    case simdjson::SUCCESS:
      return absl::OkStatus();
    case simdjson::MEMALLOC:
      throw std::bad_alloc();  // No fault of the line, and so not to be skipped.
    case simdjson::UTF8_ERROR:
      return InvalidArgument("the line is not valid UTF-8");
    case simdjson::STRING_ERROR:
      return InvalidArgument("a string has a bad escape, or half of a surrogate pair");
    case simdjson::UNESCAPED_CHARS:
      return InvalidArgument("a string has a tab or other control character that is not escaped");
    case simdjson::UNCLOSED_STRING:
      return InvalidArgument("a string is not closed");
    default:
      return InvalidArgument("the line is not one whole JSON object");
  }
}

simdjson::error_code ReadValue(ondemand::value& json, Records::Value& value) {
  value.kind = Records::Kind::kText;
  const simdjson::error_code error = json.get_string().get(value.bytes);
  if (error != simdjson::INCORRECT_TYPE) return error;
  // Python writes NaN, which is no JSON.
  if (json.type().error() != simdjson::SUCCESS || json.raw_json_token().starts_with("null")) {
    value = {Records::Kind::kNull, ""};
    return simdjson::SUCCESS;
  }
  value.kind = Records::Kind::kJson;
  return simdjson::to_json_string(json).get(value.bytes);
}

}  // namespace

class JsonRecordParser::Json {
 public:
  explicit Json(std::span<const Key> keys) : keys_(keys), values_(keys.size()) {}

  absl::Status Parse(std::string_view line, Records& records) {
    std::ranges::fill(values_, std::nullopt);
    TF_RETURN_IF_ERROR(ForEachMember(line, [&](std::string_view name, ondemand::value& json) {
      std::optional<Records::Value> value;
      for (size_t i = 0; i < keys_.size(); ++i) {
        if (keys_[i].name != name) continue;
        if (const auto error = value ? simdjson::SUCCESS : ReadValue(json, value.emplace()))
          return error;
        values_[i] = value;
      }
      return simdjson::SUCCESS;
    }));
    for (size_t i = 0; i < keys_.size(); ++i) {
      const Key& key = keys_[i];
      if (values_[i]) {
        records.Add(values_[i]->kind, values_[i]->bytes);
      } else if (key.name.find('.') != std::string::npos &&
                 Inner().AddMember(line, key.name, records)) {
        records.NoteNesting();
      } else if (key.required) {
        return Missing(key.name, line);
      } else {
        records.Add(Records::Kind::kNull, "");
      }
    }
    return absl::OkStatus();
  }

  bool AddMember(std::string_view object, std::string_view name, Records& records) {
    while (true) {
      std::string padded;
      padded.reserve(object.size() + kPadding);
      PacedAppend(padded, object);
      padded.append(kPadding, ' ');
      std::optional<Records::Value> own;
      std::optional<Records::Value> outer;
      size_t outer_size = 0;
      const auto look = [&](std::string_view key, ondemand::value& json) {
        if (key == name) return ReadValue(json, own.emplace());
        if (!name.starts_with(key) || name[key.size()] != '.') return simdjson::SUCCESS;
        outer_size = key.size();
        return ReadValue(json, outer.emplace());
      };
      if (!ForEachMember({padded.data(), object.size()}, look).ok()) return false;
      if (own) records.Add(own->kind, own->bytes);
      if (own || !outer) return own.has_value();
      object = within_ = outer->bytes;
      name.remove_prefix(outer_size + 1);
    }
  }

 private:
  // Another parser, as the values that were found lie in this one's memory.
  Json& Inner() {
    if (!inner_) inner_ = std::make_unique<Json>(std::span<const Key>());
    return *inner_;
  }

  // The strings that `visit` reads last until the next line.
  template <typename Visit>
  absl::Status ForEachMember(std::string_view line, Visit visit) {
    // The parser cannot pause within a member. So a long line is marked as a BlockingCall, which
    // lets the scheduler give the worker to other work meanwhile.
    std::optional<BlockingCall> long_call;
    if (line.size() > JsonParser::kLongTextBytes) long_call.emplace();
    ondemand::document document;
    ondemand::object object;
    TF_RETURN_IF_ERROR(Check(parser_.Iterate(line).get(document)));
    TF_RETURN_IF_ERROR(Check(document.get_object().get(object)));
    size_t members = 0;
    for (auto member : object) {
      if (long_call && ++members % 4096 == 0) {
        long_call.reset();
        Checkpoint();
        long_call.emplace();
      }
      ondemand::field field;
      std::string_view key;
      TF_RETURN_IF_ERROR(Check(std::move(member).get(field)));
      TF_RETURN_IF_ERROR(Check(field.unescaped_key().get(key)));
      TF_RETURN_IF_ERROR(Check(visit(key, field.value())));
    }
    const bool at_end = document.current_location().error() == simdjson::OUT_OF_BOUNDS;
    return Check(at_end ? simdjson::SUCCESS : simdjson::TAPE_ERROR);
  }

  absl::Status Missing(std::string_view wanted, std::string_view line) {
    NameList names;
    TF_RETURN_IF_ERROR(ForEachMember(line, [&](std::string_view key, ondemand::value& /*value*/) {
      names.Add(key);
      return simdjson::SUCCESS;
    }));
    return InvalidArgument("the record has no key %s; it has %s", Quoted(wanted), names.text());
  }

  std::span<const Key> keys_;
  std::vector<std::optional<Records::Value>> values_;
  JsonParser parser_;
  std::string within_;
  std::unique_ptr<Json> inner_;
};

JsonRecordParser::JsonRecordParser(std::span<const Key> keys)
    : json_(std::make_unique<Json>(keys)) {}
JsonRecordParser::JsonRecordParser(JsonRecordParser&&) noexcept = default;
JsonRecordParser::~JsonRecordParser() = default;

absl::Status JsonRecordParser::Parse(std::string_view object, Records& records) {
  return json_->Parse(object, records);
}

bool JsonRecordParser::AddMember(std::string_view object, std::string_view name, Records& records) {
  return json_->AddMember(object, name, records);
}

}  // namespace tokenfeed
