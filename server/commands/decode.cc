// `tokenfeed decode`.

#include <unistd.h>

#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

#include "core/base/status.h"
#include "core/formats/json.h"
#include "server/commands/commands.h"
#include "server/commands/escapes.h"
#include "server/commands/terminal.h"

namespace tokenfeed::commands {
namespace {

using Ids = std::vector<uint32_t>;

// Reads the ids of a line that `tokenfeed encode` wrote. Those marked in `special_tokens_mask` are
// left out, since the frame added them and they were no part of the text.
absl::StatusOr<Ids> ParseObject(std::string line) {
  Ids ids;
  TF_RETURN_IF_ERROR(ParseJson(std::move(line), [&](const JsonObject& record) {
    record["ids"].ForEachItem([&](const Json& id) { ids.push_back(id.Uint(UINT32_MAX)); });
    const Json mask = record["special_tokens_mask"];
    if (!mask.is_set()) return;
    Ids kept;
    size_t count = 0;
    mask.ForEachItem([&](const Json& added) {
      if (added.Uint(1) == 0 && count < ids.size()) kept.push_back(ids[count]);
      ++count;
    });
    if (count != ids.size()) mask.Fail("it has %d entries for %d ids", count, ids.size());
    ids = std::move(kept);
  }));
  return ids;
}

// "1 2", "1,2" or "[1, 2]".
absl::StatusOr<Ids> ParseList(absl::string_view line) {
  if (absl::StartsWith(line, "[") && absl::EndsWith(line, "]")) {
    line = line.substr(1, line.size() - 2);
  }
  Ids ids;
  for (const auto word : absl::StrSplit(line, absl::ByAnyChar(", \t\r\n"), absl::SkipEmpty())) {
    if (!absl::SimpleAtoi(word, &ids.emplace_back())) {
      return InvalidArgument("%s is not a token id", Quoted(std::string(word)));
    }
  }
  return ids;
}

absl::StatusOr<std::vector<Ids>> ParseSequences(const Texts& records) {
  std::vector<Ids> sequences;
  for (size_t i = 0; i < records.texts.size(); ++i) {
    std::string line(records.texts[i]);
    absl::StripAsciiWhitespace(&line);
    absl::StatusOr<Ids> ids =
        line.starts_with('{') ? ParseObject(std::move(line)) : ParseList(line);
    if (!ids.ok()) return WithContext(records.PlaceOf(i), ids.status());
    sequences.push_back(*std::move(ids));
  }
  return sequences;
}

}  // namespace

absl::Status Decode(const DecodeFlags& flags, const Client& client) {
  const Output output(STDOUT_FILENO);
  InputFlags lines{.files = flags.input.files, .syntax = Syntax::kText};
  if (!flags.input.arguments.empty()) lines.arguments = {absl::StrJoin(flags.input.arguments, " ")};
  return ReadRecords(lines, [&](const Texts& records) -> absl::Status {
    TF_ASSIGN_OR_RETURN(const std::vector<Ids> sequences, ParseSequences(records));
    TF_ASSIGN_OR_RETURN(const auto texts, client.Decode(sequences, flags.skip_special_tokens));
    std::string out;
    for (const std::string& text : texts) {
      if (flags.output == OutputFormat::kJsonLines) {
        out += R"({"text":)";
        AppendJsonString(text, out);
        out += '}';
      } else {
        out += output.is_terminal() ? WithoutControls(text) : text;
      }
      out += '\n';
    }
    return output.Write(out);
  });
}

}  // namespace tokenfeed::commands
