#include "server/commands/chat_records.h"

#include <simdjson.h>

#include <optional>
#include <utility>

#include "core/base/status.h"
#include "server/commands/records.h"

namespace tokenfeed::commands {
namespace {

namespace dom = simdjson::dom;

// The JSON that a member is, or holds.
std::string JsonOf(dom::element value) {
  if (value.is_null()) return {};
  return value.is_string() ? std::string(value.get_string().value_unsafe())
                           : simdjson::minify(value);
}

bool IsLeftOpen(std::string_view line) {
  const size_t last = line.find_last_not_of(" \t");
  return last != std::string_view::npos &&
         std::string_view("[{,").find(line[last]) != std::string_view::npos;
}

class ChatFile {
 public:
  ChatFile(const std::string& key, TakeChatRecord take) : key_(key), take_(take) {}

  absl::Status Add(const std::string& place, std::string_view line) {
    // If the first line only opens a value, the lines may be one together.
    if (!whole_place_) {
      dom::element json;
      const bool parsed = parser_.parse(line.data(), line.size()).get(json) == simdjson::SUCCESS;
      const bool is_first = std::exchange(is_first_, false);
      if (parsed) return TakeAll(place, json);
      if (!is_first || !IsLeftOpen(line))
        return take_(place, InvalidArgument("the line is not valid JSON"));
      whole_place_ = place;
    }
    (whole_ += line) += '\n';
    return absl::OkStatus();
  }

  absl::Status Finish() {
    if (!whole_place_) return absl::OkStatus();
    dom::element json;
    if (parser_.parse(whole_).get(json) == simdjson::SUCCESS) return TakeAll(*whole_place_, json);
    return InvalidArgument("%s: the value that starts here is not valid JSON", *whole_place_);
  }

 private:
  absl::Status TakeAll(const std::string& place, dom::element json) {
    const auto first = json.at(0);
    if (!first.is_array() && first.at_key(key_).error() != simdjson::SUCCESS)
      return Take(place, json);
    size_t index = 0;
    for (const dom::element record : dom::array(json)) {
      TF_RETURN_IF_ERROR(Take(SafeFormat("%s[%d]", place, index++), record));
    }
    return absl::OkStatus();
  }

  absl::Status Take(const std::string& place, dom::element record) {
    dom::element messages = record;
    if (!record.is_array() && record.at_key(key_).get(messages) != simdjson::SUCCESS) {
      return take_(place, InvalidArgument("the record has no key %s; see --key", Quoted(key_)));
    }
    const auto member = [&](std::string_view key) {
      dom::element value;
      return record.at_key(key).get(value) == simdjson::SUCCESS ? JsonOf(value) : "";
    };
    if (!member("functions").empty()) {
      return take_(place, InvalidArgument("its functions would be lost: give them as tools"));
    }
    return take_(place, Chat{JsonOf(messages), member("tools"), member("chat_template_kwargs")});
  }

  const std::string& key_;
  TakeChatRecord take_;
  dom::parser parser_;
  bool is_first_ = true;
  std::optional<std::string> whole_place_;
  std::string whole_;
};

}  // namespace

absl::Status ReadChats(const std::vector<std::string>& files, const std::string& key,
                       TakeChatRecord take) {
  for (const std::string& path : files.empty() ? std::vector<std::string>{"-"} : files) {
    ChatFile file(key, take);
    const auto add_lines = [&](const Records& lines) {
      for (size_t i = 0; i < lines.texts.size(); ++i) {
        TF_RETURN_IF_ERROR(file.Add(lines.PlaceOf(i), lines.texts[i]));
      }
      return absl::OkStatus();
    };
    TF_RETURN_IF_ERROR(ReadRecords({.files = {path}, .syntax = Syntax::kText}, add_lines));
    TF_RETURN_IF_ERROR(file.Finish());
  }
  return absl::OkStatus();
}

}  // namespace tokenfeed::commands
