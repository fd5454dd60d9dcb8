// `tokenfeed encode` and `tokenfeed count`.

#include <unistd.h>

#include <array>
#include <numeric>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"

#include "core/base/status.h"
#include "core/text/utf8.h"
#include "server/commands/commands.h"
#include "server/commands/escapes.h"
#include "server/commands/terminal.h"

namespace tokenfeed::commands {
namespace {

void AppendJsonLine(const Tokens& tokens, std::string& out) {
  const auto list = [&](const char* opening, auto append_item) {
    out += opening;
    for (size_t i = 0; i < tokens.ids.size(); ++i) {
      if (i > 0) out += ',';
      append_item(i);
    }
    out += ']';
  };
  list(R"({"ids":[)", [&](size_t i) { absl::StrAppend(&out, tokens.ids[i]); });
  list(R"(,"tokens":[)", [&](size_t i) { AppendJsonString(tokens.spellings[i], out); });
  list(R"(,"offsets":[)",
       [&](size_t i) { absl::StrAppend(&out, "[", tokens.starts[i], ",", tokens.ends[i], "]"); });
  list(R"(,"special_tokens_mask":[)", [&](size_t i) { out += tokens.from_frame[i] ? '1' : '0'; });
  out += "}\n";
}

// Where each character starts, and then where the last ends.
std::vector<size_t> CharEdges(std::string_view text) {
  std::vector<size_t> edges = {0};
  while (edges.back() < text.size()) edges.push_back(utf8::Ceil(text, edges.back() + 1));
  return edges;
}

Table TokenTable(std::string_view text, const Tokens& tokens) {
  using enum Align;
  constexpr std::array kColours = {Style::kCyan, Style::kYellow, Style::kGreen};
  Table table{.columns = {kRight, kRight, kRight, kLeft, kLeft}, .rows = {{}}};
  for (const char* heading : {"id", "start", "end", "token", "text"}) {
    table.rows[0].push_back({heading, Style::kDim});
  }
  const std::vector<size_t> edges = CharEdges(text);
  for (size_t i = 0; i < tokens.ids.size(); ++i) {
    const Cell id = {std::to_string(tokens.ids[i])};
    const std::string spelling = Visible(tokens.spellings[i]);
    if (tokens.from_frame[i]) {
      table.rows.push_back({id, {}, {}, {spelling, Style::kDim}});
      continue;
    }
    const size_t start = edges.at(tokens.starts[i]);
    const std::string_view slice = text.substr(start, edges.at(tokens.ends[i]) - start);
    const Style colour = kColours[i % kColours.size()];
    table.rows.push_back({id,
                          {std::to_string(tokens.starts[i])},
                          {std::to_string(tokens.ends[i])},
                          {spelling, colour},
                          {'"' + Visible(slice) + '"', colour}});
  }
  return table;
}

}  // namespace

absl::Status Encode(const EncodeFlags& flags, const Client& client) {
  const Output output(STDOUT_FILENO);
  const bool as_table = flags.output ? flags.output == OutputFormat::kTable : output.is_terminal();
  const char* gap = "";
  return ReadRecords(flags.input, [&](const Texts& records) {
    std::string out;
    const auto append = [&](size_t index, const Tokens& tokens) {
      if (!as_table) {
        AppendJsonLine(tokens, out);
        return;
      }
      const std::string title =
          absl::StrCat(Visible(records.PlaceOf(index)), ": ", tokens.ids.size(), " token",
                       tokens.ids.size() == 1 ? "" : "s");
      absl::StrAppend(&out, std::exchange(gap, "\n"), output.Paint({title, Style::kBold}), "\n",
                      output.Draw(TokenTable(records.texts[index], tokens)));
    };
    TF_RETURN_IF_ERROR(client.Encode(records.texts, flags.add_special_tokens, append));
    return output.Write(out);
  });
}

absl::Status Count(const CountFlags& flags, const Client& client) {
  const Output output(STDOUT_FILENO);
  uint64_t total = 0;
  TF_RETURN_IF_ERROR(ReadRecords(flags.input, [&](const Texts& records) -> absl::Status {
    TF_ASSIGN_OR_RETURN(const auto counts, client.Count(records.texts, flags.add_special_tokens));
    total = std::accumulate(counts.begin(), counts.end(), total);
    if (!flags.each) return absl::OkStatus();
    std::string out;
    for (const uint32_t count : counts) absl::StrAppend(&out, count, "\n");
    return output.Write(out);
  }));
  return flags.each ? absl::OkStatus() : output.Write(absl::StrCat(total, "\n"));
}

}  // namespace tokenfeed::commands
