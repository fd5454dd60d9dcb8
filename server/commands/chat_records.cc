#include "server/commands/chat_records.h"

#include <simdjson.h>

#include <array>
#include <filesystem>
#include <optional>
#include <utility>

#include "core/base/status.h"
#include "core/chat/sharegpt.h"
#include "server/commands/records.h"

namespace tokenfeed::commands {
namespace {

namespace dom = simdjson::dom;

// Returns a member's value as JSON. A string is taken to contain the JSON, and null gives "".
std::string JsonOf(dom::element value) {
  if (value.is_null()) return {};
  return value.is_string() ? std::string(value.get_string().value_unsafe())
                           : simdjson::minify(value);
}

// Rewrites ShareGPT's messages ("from" and "value") with "role" and "content", as reading a data
// set does, since requests do not accept ShareGPT. Other JSON is returned unchanged.
absl::StatusOr<std::string> WithRoles(std::string_view json, std::string_view system) {
  dom::parser parser;
  dom::array messages;
  if (parser.parse(json.data(), json.size()).get(messages) != simdjson::SUCCESS ||
      !messages.at(0)["from"].is_string())
    return std::string(json);
  std::string out;
  for (const dom::element message : messages) {
    std::string_view speaker;
    const auto role = message["from"].get(speaker) == simdjson::SUCCESS
                          ? chat::RoleOfSpeaker(speaker)
                          : std::nullopt;
    if (!role) return InvalidArgument("a message is from %s, which has no role", Quoted(speaker));
    if (out.empty() && !system.empty() && role != "system") {
      tokenfeed::AppendJsonString(system, out += R"(,{"role":"system","content":)");
      out += '}';
    }
    out += SafeFormat(R"(,{"role":"%s")", *role);
    for (const auto [key, value] : dom::object(message)) {
      if (key == "from") continue;
      tokenfeed::AppendJsonString(key == "value" ? "content" : key, out += ',');
      (out += ':') += simdjson::minify(value);
    }
    out += '}';
  }
  out[0] = '[';
  return out + ']';
}

absl::Status Deliver(std::string_view place, Chat chat, TakeChatRecord take) {
  const absl::StatusOr<std::string> messages = WithRoles(chat.messages, chat.system);
  return messages.ok() ? take(place, Chat{*messages, chat.tools, chat.variables})
                       : take(place, messages.status());
}

absl::Status ReadTables(const std::string& path, const std::string& key, TakeChatRecord take) {
  const std::array<Key, 4> keys = {
      {{key}, {"tools", false}, {"chat_template_kwargs", false}, {"system", false}}};
  return ReadBlocks({&path, 1}, {}, keys, [&](const BlockPlace& block, const Records& records) {
    for (size_t i = 0; i < records.size(); ++i) {
      const std::string place = DescribePlace(block.file, records.place(i), block.lines_before);
      const auto value = [&](size_t at) { return records.value(i, at).bytes; };
      TF_RETURN_IF_ERROR(
          records.fault(i).ok()
              ? Deliver(place, {value(0), value(1), value(2), {}, {}, value(3)}, take)
              : take(place, records.fault(i)));
    }
    return absl::OkStatus();
  });
}

bool IsTable(const std::string& path) {
  const Syntax syntax = FileFormat::Of(path).value_or(FileFormat()).syntax;
  std::error_code ignored;
  return (syntax != Syntax::kJsonLines && syntax != Syntax::kJson && syntax != Syntax::kText) ||
         std::filesystem::is_directory(path, ignored);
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
    // If the first line is an unfinished JSON value, collect the whole file and parse it in Finish.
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
    return Deliver(place,
                   {JsonOf(messages),
                    member("tools"),
                    member("chat_template_kwargs"),
                    {},
                    {},
                    member("system")},
                   take_);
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
    if (IsTable(path)) {
      TF_RETURN_IF_ERROR(ReadTables(path, key, take));
      continue;
    }
    ChatFile file(key, take);
    const auto add_lines = [&](const Texts& lines) {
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
