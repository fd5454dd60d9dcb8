// `tokenfeed pack`. Strategies see only lengths, so the server counts each text once, and every
// strategy then runs here.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/packing/sequence_cutter.h"
#include "core/packing/strategy.h"
#include "core/packing/verdict.h"
#include "server/commands/commands.h"
#include "server/commands/length_counts.h"
#include "server/commands/terminal.h"

namespace tokenfeed::commands {
namespace {

using Lengths = Buffer<uint32_t>;

constexpr size_t kBatchSize = 32;  // The default in BatchOptions.
constexpr auto kStrategies = std::to_array<std::pair<const char*, PackingStrategy>>(
    {{"sequential", PackingStrategy::kSequential},
     {"similar length", PackingStrategy::kSimilarLength},
     {"random", PackingStrategy::kRandom},
     {"first fit", PackingStrategy::kFirstFit},
     {"best fit", PackingStrategy::kBestFit},
     {"densest", PackingStrategy::kDensest},
     {"concatenate", PackingStrategy::kConcatenate}});

struct LayoutResult {
  std::string name;
  uint64_t rows = 0;
  uint64_t tokens = 0;
  uint64_t positions = 0;  // Padding included.
  Style colour = Style::kCyan;

  double efficiency() const { return Ratio(tokens, positions); }
};

struct Comparison {
  std::vector<LayoutResult> results;  // The first pads every row to the full length.
  // The default strategy's statistics, which stand for all that do not concatenate.
  PackingStats uncut;
};

absl::StatusOr<Lengths> Measure(const PackFlags& flags, const Client& client) {
  std::optional<uint32_t> eos;
  if (flags.append_eos) {
    TF_ASSIGN_OR_RETURN(eos, client.EndOfSequenceId());
  }
  ProgressLine progress;
  Lengths lengths;
  TF_RETURN_IF_ERROR(ReadRecords(flags.input, [&](const Texts& records) -> absl::Status {
    TF_ASSIGN_OR_RETURN(const auto counts,
                        eos ? client.CountEndingIn(*eos, records.texts, flags.add_special_tokens)
                            : client.Count(records.texts, flags.add_special_tokens));
    lengths.Append(counts);
    progress.Show("tokenizing", records.bytes_read, records.bytes_total,
                  absl::StrFormat("%.1f MB, %s inputs", Ratio(records.bytes_read, 1'000'000),
                                  Grouped(lengths.size())));
    return absl::OkStatus();
  }));
  return lengths;
}

// The sequences that the inputs become.
Lengths Cut(const Lengths& inputs, const PackingOptions& options, SequenceCutter& cutter) {
  Lengths sequences;
  for (const uint32_t length : inputs) {
    const Verdict verdict = WhatToKeep(length, /*cutting_spoils=*/false, options);
    cutter.Count(verdict.length, verdict.kept);
    cutter.Begin(verdict.kept);
    while (const std::optional<Span> sequence = cutter.Next())
      sequences.push_back(sequence->size());
  }
  return sequences;
}

std::vector<LayoutResult> PaddedResults(std::span<const uint32_t> sequences, uint32_t max_length) {
  const uint64_t rows = sequences.size();
  const uint64_t tokens = std::accumulate(sequences.begin(), sequences.end(), uint64_t{0});
  uint64_t batched = 0;
  for (size_t first = 0; first < rows; first += kBatchSize) {
    const auto batch = sequences.subspan(first, std::min(kBatchSize, rows - first));
    batched += batch.size() * std::ranges::max(batch);
  }
  return {{"pad to " + Grouped(max_length), rows, tokens, rows * max_length, Style::kYellow},
          {"pad batches of " + Grouped(kBatchSize), rows, tokens, batched, Style::kYellow}};
}

absl::StatusOr<Comparison> Compare(const Lengths& inputs, const PackFlags& flags) {
  ProgressLine progress;
  Comparison comparison;
  for (size_t i = 0; i < kStrategies.size(); ++i) {
    const auto [name, strategy] = kStrategies[i];
    progress.Show(absl::StrFormat("%-14s", name), i, kStrategies.size(), "");
    const PackingOptions options{
        .max_length = flags.max_length, .strategy = strategy, .overlong = flags.overlong};
    SequenceCutter cutter(options);
    const Lengths sequences = Cut(inputs, options, cutter);
    if (sequences.empty()) return InvalidArgument("no input leaves a token to pack");
    if (sequences.size() > UINT32_MAX) return InvalidArgument("there are over 2^32 sequences");
    if (i == 0) comparison.results = PaddedResults(sequences, flags.max_length);

    cutter.EndRows(PlanRows(sequences, options.limits(), strategy).rows());
    const PackingStats stats = cutter.stats();
    const bool is_default = strategy == PackingOptions().strategy;
    comparison.results.push_back({name, stats.rows, stats.packed_tokens,
                                  stats.rows * flags.max_length,
                                  is_default ? Style::kGreen : Style::kCyan});
    if (is_default) comparison.uncut = stats;
  }
  return comparison;
}

Table LayoutTable(const std::vector<LayoutResult>& results) {
  using enum Align;
  constexpr size_t kBarWidth = 20;
  Table table{.columns = {kLeft, kRight, kRight, kRight, kLeft}, .rows = {{}}};
  for (const char* heading : {"layout", "rows", "gain", "efficiency"}) {
    table.rows[0].push_back({heading, Style::kDim});
  }
  for (const LayoutResult& result : results) {
    table.rows.push_back({{result.name},
                          {Grouped(result.rows)},
                          {absl::StrFormat("%.2f×", result.efficiency() / results[0].efficiency())},
                          {absl::StrFormat("%.2f%%", 100 * result.efficiency())},
                          {Bar(result.efficiency(), kBarWidth), result.colour}});
  }
  return table;
}

std::string Summary(const LengthCounts& lengths, uint32_t max_length) {
  return absl::StrFormat("Inputs: %s. Tokens: %s. Median length: %s. Longer than a row: %s.",
                         Grouped(lengths.inputs()), Grouped(lengths.tokens()),
                         Grouped(lengths.At(lengths.inputs() / 2)),
                         Grouped(lengths.Between(uint64_t{max_length} + 1, UINT32_MAX)));
}

}  // namespace

absl::Status Pack(const PackFlags& flags, const Client& client) {
  TF_ASSIGN_OR_RETURN(const Lengths lengths, Measure(flags, client));
  TF_ASSIGN_OR_RETURN(const Comparison comparison, Compare(lengths, flags));
  LengthCounts counts;
  for (const uint32_t length : lengths) counts.Add(length);

  const Output output(STDOUT_FILENO);
  const PackingStats& uncut = comparison.uncut;
  std::string out = absl::StrFormat(
      "%s\n\n%s\n%s\nWithout concatenating, no packing has fewer rows than %s.\n",
      output.Paint({Summary(counts, flags.max_length), Style::kBold}),
      output.Draw(counts.Histogram(flags.max_length)), output.Draw(LayoutTable(comparison.results)),
      Grouped(uncut.rows_lower_bound));
  if (uncut.dropped_tokens > 0) {
    absl::StrAppendFormat(&out, "Tokens dropped by every layout but concatenate: %s.\n",
                          Grouped(uncut.dropped_tokens));
  }
  return output.Write(out);
}

}  // namespace tokenfeed::commands
