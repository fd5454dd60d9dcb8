#include "core/dataset/record_parser.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <optional>

#include "core/base/status.h"
#include "core/base/work_context.h"
#include "core/dataset/chunk_reader.h"
#include "core/text/json_parser.h"

namespace tokenfeed {
namespace {

namespace ondemand = simdjson::ondemand;

static_assert(RecordParser::kPadding >= JsonParser::kPadding);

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

}  // namespace

class RecordParser::Json {
 public:
  explicit Json(const Columns& columns)
      : keys_{columns.first, columns.second}, count_(columns.count()) {}

  absl::Status Parse(std::string_view line, StringList& texts) {
    std::array<bool, 2> present = {};
    std::array<std::optional<std::string_view>, 2> values;
    TF_RETURN_IF_ERROR(ForEachMember(line, [&](std::string_view key, ondemand::value& value) {
      if (key != keys_[0] && (count_ == 1 || key != keys_[1])) return simdjson::SUCCESS;
      std::string_view text;
      const simdjson::error_code error = value.get_string().get(text);
      for (size_t i = 0; i < count_; ++i) {
        if (key != keys_[i]) continue;
        present[i] = true;
        values[i] = error == simdjson::SUCCESS ? std::optional(text) : std::nullopt;
      }
      return error == simdjson::INCORRECT_TYPE ? simdjson::SUCCESS : error;
    }));
    for (size_t i = 0; i < count_; ++i) {
      if (!present[i]) return Missing(keys_[i], line);
      if (!values[i]) return InvalidArgument("the value of %s is not a string", Quoted(keys_[i]));
    }
    for (size_t i = 0; i < count_; ++i) texts.push_back(*values[i]);
    return absl::OkStatus();
  }

 private:
  // The strings that `visit` reads last until the next line.
  template <typename Visit>
  absl::Status ForEachMember(std::string_view line, Visit visit) {
    // The parser cannot be paused within a member, so it works on a long line without a worker.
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
    constexpr size_t kMaxListBytes = 400;
    std::string found;
    TF_RETURN_IF_ERROR(ForEachMember(line, [&](std::string_view key, ondemand::value& /*value*/) {
      if (found.size() < kMaxListBytes) {
        found += (found.empty() ? "" : ", ") + Quoted(key);
        if (found.size() >= kMaxListBytes) found += ", ...";
      }
      return simdjson::SUCCESS;
    }));
    return InvalidArgument("the record has no key %s; it has %s", Quoted(wanted),
                           found.empty() ? "none" : found);
  }

  std::array<std::string_view, 2> keys_;
  size_t count_;
  JsonParser parser_;
};

RecordParser::RecordParser(const Columns& columns) : json_(std::make_unique<Json>(columns)) {}
RecordParser::RecordParser(RecordParser&&) noexcept = default;
RecordParser::~RecordParser() = default;

absl::Status RecordParser::Parse(std::string_view line, Syntax syntax, StringList& texts) {
  if (line.size() > kMaxLineBytes) {
    return InvalidArgument("the line is longer than the limit of %d MiB", kMaxLineBytes >> 20);
  }
  if (syntax == Syntax::kJsonLines) return json_->Parse(line, texts);
  texts.push_back(line);
  return absl::OkStatus();
}

}  // namespace tokenfeed
