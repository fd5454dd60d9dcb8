// Chunk.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/pacing.h"
#include "core/collation/slicing.h"
#include "core/tokenizer/encoder.h"
#include "server/handlers/operations.h"
#include "server/handlers/row_metrics.h"
#include "server/handlers/tokenize.h"

namespace tokenfeed::server {
namespace {

using Chunks = absl::StatusOr<std::vector<TextChunk>>;

absl::StatusOr<Chunker> ReadChunker(const v1::ChunkingOptions& chunking,
                                    const EncodeOptions& options, const ServedTokenizer& served) {
  absl::StatusOr<Chunker> chunker;
  served.shared_encoder().encoder.Lend([&](Encoder& encoder) {
    chunker = Chunker::Create({chunking.max_tokens(), chunking.overlap_tokens(), chunking.prefix(),
                               options.add_special_tokens, options.split_special_tokens},
                              served.tokenizer(), encoder);
  });
  return chunker;
}

absl::StatusOr<std::vector<Chunks>> CutEach(std::span<const Input> inputs, const Chunker& chunker,
                                            const ServedTokenizer& served, Executor& executor) {
  std::vector<Chunks> results;
  PacedResize(results, inputs.size(), Chunks(InvalidArgument("it is not a text")));
  const std::vector<size_t> edges = SliceByPositions(inputs.size(), [&](size_t i) {
    const auto* text = std::get_if<std::string_view>(&inputs[i]);
    return text != nullptr ? text->size() : 0;
  });
  TF_RETURN_IF_ERROR(executor.ForEach(edges.size() - 1, [&](size_t slice) {
    served.shared_encoder().encoder.Lend([&](Encoder& encoder) {
      for (size_t i = edges[slice]; i < edges[slice + 1]; ++i) {
        Checkpoint();
        if (const auto* text = std::get_if<std::string_view>(&inputs[i]))
          results[i] = chunker.Cut(*text, encoder);
      }
    });
  }));
  return results;
}

// Tokenizes the chunks, and plans a row for each. Their spans must still be in bytes. A batch that
// would exceed the limit on replies is refused before anything is tokenized.
absl::StatusOr<WindowPlan> PlanRows(std::span<const Input> inputs,
                                    std::span<const PlacedChunk> chunks, const std::string& prefix,
                                    const EncodeOptions& options, const Collator& collator,
                                    ServedTokenizer& served, const Call& call) {
  Extent extent;
  PacedForEach(chunks,
               [&](const PlacedChunk& each) { extent += Extent::OfRow(each.chunk.tokens); });
  TF_RETURN_IF_ERROR(call.limits.CheckReply(collator.Bytes(extent)));
  std::vector<Input> texts;
  texts.reserve(chunks.size());
  for (const auto& [index, chunk] : chunks) {
    Checkpoint();
    const std::string_view text =
        std::get<std::string_view>(inputs[index]).substr(chunk.span.start, chunk.span.size());
    texts.push_back(prefix.empty() ? Input(text) : Segments{{{prefix}, {text}}});
  }
  TF_ASSIGN_OR_RETURN(auto results, served.Encode(texts, options, call.executor));
  const auto any = [](const EncodedInput& /*input*/) { return absl::OkStatus(); };
  TF_ASSIGN_OR_RETURN(GoodInputs good, KeepGood(std::move(results), /*skip_bad=*/false, any));
  return collator.Plan(std::move(good.inputs));
}

void ConvertSpans(std::span<const Input> inputs, OffsetUnit unit, std::span<PlacedChunk> chunks) {
  std::vector<Span> spans;
  for (size_t first = 0, end = 0; first < chunks.size(); first = end) {
    Checkpoint();
    const uint64_t index = chunks[first].input_index;
    spans.clear();
    for (; end < chunks.size() && chunks[end].input_index == index; ++end)
      spans.push_back(chunks[end].chunk.span);
    ConvertOffsets(unit, std::get<std::string_view>(inputs[index]), spans);
    for (size_t i = first; i < end; ++i) chunks[i].chunk.span = spans[i - first];
  }
}

// Sets each row's `input_index` to the input that its chunk was cut from, and its `place` to the
// chunk's number within that input.
void NameRows(std::span<const PlacedChunk> chunks, std::span<Excerpt> rows) {
  for (size_t i = 0; i < rows.size(); ++i) {
    CheckpointAt(i);
    rows[i].input_index = chunks[i].input_index;
    rows[i].place =
        i > 0 && rows[i - 1].input_index == rows[i].input_index ? rows[i - 1].place + 1 : 0;
  }
}

}  // namespace

Answer<ChunkedInputs> Chunk(const WithInputs<v1::ChunkRequest>& request, const Call& call) {
  const v1::ChunkRequest& message = request.message;
  const std::span<const Input> inputs = request.list.inputs;
  TF_ASSIGN_OR_RETURN(ServedTokenizer* const served, call.catalog.Find(message.tokenizer()));
  TF_ASSIGN_OR_RETURN(const auto collator,
                      ReadCollator({}, message.options(), message.tensors(), served->info()));
  TF_ASSIGN_OR_RETURN(const EncodeOptions options,
                      ReadEncodeOptions(message.options(), collator.fields()));
  TF_ASSIGN_OR_RETURN(const Chunker chunker, ReadChunker(message.chunking(), options, *served));
  TF_ASSIGN_OR_RETURN(const auto results, CutEach(inputs, chunker, *served, call.executor));

  ChunkedInputs answer;
  uint64_t tokens = 0;
  for (size_t i = 0; i < results.size(); ++i) {
    Checkpoint();
    if (!results[i].ok()) {
      if (!message.skip_bad_inputs()) return AtInput(i, results[i].status());
      answer.skipped.push_back({i, std::string(results[i].status().message())});
      continue;
    }
    PacedForEach<4096>(*results[i], [&](const TextChunk& chunk) {
      PacedMakeRoom(answer.chunks);
      answer.chunks.push_back({i, chunk});
      tokens += chunk.tokens;
    });
  }
  if (message.options().fields().empty()) {
    served->metrics().tokens.Add(tokens);
    ConvertSpans(inputs, options.offset_unit, answer.chunks);
    return Planned<ChunkedInputs>::Ready(std::move(answer));
  }

  TF_ASSIGN_OR_RETURN(WindowPlan plan, PlanRows(inputs, answer.chunks, chunker.options().prefix,
                                                options, collator, *served, call));
  ConvertSpans(inputs, options.offset_unit, answer.chunks);
  Planned<ChunkedInputs> planned{.bytes = collator.Bytes(plan.extent)};
  planned.make = [collator, plan = std::move(plan), answer = std::move(answer),
                  served](const Call& call) mutable -> absl::StatusOr<ChunkedInputs> {
    std::vector<Excerpt> rows = plan.Cut();
    Count(CountRows(collator, rows), served->metrics());
    NameRows(answer.chunks, rows);
    TF_ASSIGN_OR_RETURN(answer.batch, collator.Collate(std::move(rows), call.executor));
    return std::move(answer);
  };
  return planned;
}

}  // namespace tokenfeed::server
