// `tokenfeed pack`. Strategies see only lengths, so the server counts each text once, and every
// strategy then runs here.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/collation/extent.h"
#include "core/packing/stats.h"
#include "server/commands/commands.h"
#include "server/commands/terminal.h"

namespace tokenfeed::commands {
namespace {

using Lengths = Buffer<uint32_t>;

constexpr size_t kBatchSize = 32;  // BatchPlan's default.
constexpr auto kStrategies = std::to_array<std::pair<const char*, PackingStrategy>>(
    {{"sequential", PackingStrategy::kSequential},
     {"similar length", PackingStrategy::kSimilarLength},
     {"random", PackingStrategy::kRandom},
     {"first fit", PackingStrategy::kFirstFit},
     {"best fit", PackingStrategy::kBestFit},
     {"densest", PackingStrategy::kDensest},
     {"concatenate", PackingStrategy::kConcatenate}});

double Ratio(uint64_t part, uint64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

// 1,234,567
std::string Grouped(uint64_t number) {
  std::string digits = std::to_string(number);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

struct Layout {
  std::string name;
  uint64_t rows = 0;
  uint64_t tokens = 0;
  uint64_t positions = 0;  // Padding included.
  Style colour = Style::kCyan;

  double efficiency() const { return Ratio(tokens, positions); }
};

struct Comparison {
  std::vector<Layout> layouts;  // The first pads every row to the full length.
  PackingStats uncut;           // Of the strategies that do not concatenate.
};

absl::StatusOr<Lengths> Measure(const PackFlags& flags, const Client& client) {
  std::optional<uint32_t> eos;
  if (flags.append_eos) {
    TF_ASSIGN_OR_RETURN(eos, client.EndOfSequenceId());
  }
  ProgressLine progress;
  Lengths lengths;
  TF_RETURN_IF_ERROR(ReadRecords(flags.input, [&](const Records& records) -> absl::Status {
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
Lengths Cut(const Lengths& inputs, const PackingOptions& options, PackingTally& tally) {
  Lengths sequences;
  SequenceCutter cutter(options);
  for (const uint32_t length : inputs) {
    const Verdict verdict = Judge(length, /*cutting_spoils=*/false, options);
    tally.AddInput(verdict);
    for (uint32_t done = 0; done < verdict.kept; done += sequences.back()) {
      sequences.push_back(cutter.Next(verdict.kept - done));
      tally.AddSequence(sequences.back());
    }
  }
  return sequences;
}

std::vector<Layout> PaddedLayouts(std::span<const uint32_t> sequences, uint32_t max_length) {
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
    PackingTally tally(options.limits());
    const Lengths sequences = Cut(inputs, options, tally);
    if (sequences.empty()) return InvalidArgument("no input leaves a token to pack");
    if (sequences.size() > UINT32_MAX) return InvalidArgument("there are over 2^32 sequences");
    if (i == 0) comparison.layouts = PaddedLayouts(sequences, flags.max_length);

    tally.AddRows(PlanRows(sequences, options.limits(), strategy).rows());
    const PackingStats stats = tally.stats();
    const bool is_default = strategy == PackingOptions().strategy;
    comparison.layouts.push_back({name, stats.rows, stats.packed_tokens,
                                  stats.rows * flags.max_length,
                                  is_default ? Style::kGreen : Style::kCyan});
    if (is_default) comparison.uncut = stats;
  }
  return comparison;
}

// Bins of equal width hold at least 95% of the inputs, and a last one the long tail.
Table Histogram(const Lengths& sorted, uint32_t max_length) {
  using enum Align;
  constexpr uint64_t kMostBins = 16;
  constexpr size_t kBarWidth = 40;
  const uint64_t bulk = sorted[sorted.size() * 19 / 20];
  const uint64_t step = std::bit_ceil(DivideRoundingUp(bulk - sorted[0] + 1, kMostBins));

  struct Bin {
    uint64_t least, most, count;
  };
  std::vector<Bin> bins;
  uint64_t tallest = 0;
  for (uint64_t least = sorted[0]; least <= sorted.back(); least = bins.back().most + 1) {
    const uint64_t most = least > bulk ? sorted.back() : DivideRoundingUp(least, step) * step;
    const uint64_t count =
        std::ranges::upper_bound(sorted, most) - std::ranges::lower_bound(sorted, least);
    bins.push_back({least, most, count});
    tallest = std::max(tallest, count);
  }

  Table table{.columns = {kRight, kRight, kRight, kLeft},
              .rows = {{{"length", Style::kDim}, {"inputs", Style::kDim}, {"share", Style::kDim}}}};
  for (const auto& [least, most, count] : bins) {
    table.rows.push_back({{Grouped(least) + (most > least ? "–" + Grouped(most) : "")},
                          {Grouped(count)},
                          {absl::StrFormat("%.1f%%", 100 * Ratio(count, sorted.size()))},
                          {Bar(Ratio(count, tallest), kBarWidth),
                           least > max_length ? Style::kYellow : Style::kCyan}});
  }
  return table;
}

Table LayoutTable(const std::vector<Layout>& layouts) {
  using enum Align;
  constexpr size_t kBarWidth = 20;
  Table table{.columns = {kLeft, kRight, kRight, kRight, kLeft}, .rows = {{}}};
  for (const char* heading : {"layout", "rows", "gain", "efficiency"}) {
    table.rows[0].push_back({heading, Style::kDim});
  }
  for (const Layout& layout : layouts) {
    table.rows.push_back({{layout.name},
                          {Grouped(layout.rows)},
                          {absl::StrFormat("%.2f×", layout.efficiency() / layouts[0].efficiency())},
                          {absl::StrFormat("%.2f%%", 100 * layout.efficiency())},
                          {Bar(layout.efficiency(), kBarWidth), layout.colour}});
  }
  return table;
}

std::string Summary(const Lengths& sorted, uint32_t max_length) {
  const uint64_t tokens = std::accumulate(sorted.begin(), sorted.end(), uint64_t{0});
  const uint64_t overlong = sorted.end() - std::ranges::upper_bound(sorted, max_length);
  return absl::StrFormat("Inputs: %s. Tokens: %s. Median length: %s. Longer than a row: %s.",
                         Grouped(sorted.size()), Grouped(tokens),
                         Grouped(sorted[sorted.size() / 2]), Grouped(overlong));
}

}  // namespace

absl::Status Pack(const PackFlags& flags, const Client& client) {
  TF_ASSIGN_OR_RETURN(Lengths lengths, Measure(flags, client));
  TF_ASSIGN_OR_RETURN(const Comparison comparison, Compare(lengths, flags));
  std::ranges::sort(lengths);

  const Output output(STDOUT_FILENO);
  const PackingStats& uncut = comparison.uncut;
  std::string out = absl::StrFormat(
      "%s\n\n%s\n%s\nWithout concatenating, no packing has fewer rows than %s.\n",
      output.Paint({Summary(lengths, flags.max_length), Style::kBold}),
      output.Draw(Histogram(lengths, flags.max_length)),
      output.Draw(LayoutTable(comparison.layouts)), Grouped(uncut.rows_lower_bound));
  if (uncut.dropped_tokens > 0) {
    absl::StrAppendFormat(&out, "Tokens dropped by every layout but concatenate: %s.\n",
                          Grouped(uncut.dropped_tokens));
  }
  return output.Write(out);
}

}  // namespace tokenfeed::commands
