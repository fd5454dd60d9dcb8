// `tokenfeed chunk`.

#include <unistd.h>

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"

#include "core/base/status.h"
#include "core/text/offset_unit.h"
#include "core/text/utf8.h"
#include "server/commands/commands.h"
#include "server/commands/escapes.h"
#include "server/commands/terminal.h"

namespace tokenfeed::commands {
namespace {

// Appends a line of JSON for each of `chunks`, which must be all the chunks of one text.
void AppendChunks(const Texts& records, std::span<const ChunkSpan> chunks, std::string& out) {
  const size_t index = chunks[0].input_index;
  const std::string_view text = records.texts[index];
  std::string source;
  utf8::AppendLossy(records.PlaceOf(index), source);
  std::vector<Span> spans;
  for (const ChunkSpan& chunk : chunks) spans.push_back(chunk.span);
  ConvertOffsets(OffsetUnit::kCodePoints, text, spans);
  for (size_t i = 0; i < chunks.size(); ++i) {
    AppendJsonString(source, out += R"({"source":)");
    absl::StrAppend(&out, R"(,"start":)", spans[i].start, R"(,"end":)", spans[i].end,
                    R"(,"tokens":)", chunks[i].tokens);
    AppendJsonString(text.substr(chunks[i].span.start, chunks[i].span.size()),
                     out += R"(,"text":)");
    out += "}\n";
  }
}

}  // namespace

absl::Status ShowChunks(const ChunkFlags& flags, const Client& client) {
  if (!utf8::IsValid(flags.chunking.prefix)) return InvalidArgument("--prefix is not valid UTF-8");
  const Output output(STDOUT_FILENO);
  return ReadRecords(flags.input, [&](const Texts& records) -> absl::Status {
    TF_ASSIGN_OR_RETURN(const std::vector<ChunkSpan> chunks,
                        client.Chunk(records.texts, flags.chunking));
    std::string out;
    for (auto first = chunks.begin(); first != chunks.end();) {
      const auto end =
          std::ranges::upper_bound(chunks, first->input_index, {}, &ChunkSpan::input_index);
      AppendChunks(records, {std::exchange(first, end), end}, out);
    }
    return output.Write(out);
  });
}

}  // namespace tokenfeed::commands
