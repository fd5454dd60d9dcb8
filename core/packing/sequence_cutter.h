#pragma once

#include <cstdint>
#include <optional>

#include "core/collation/excerpt.h"
#include "core/packing/options.h"
#include "core/packing/row_plan.h"
#include "core/packing/stats.h"
#include "core/text/span.h"

namespace tokenfeed {

// Cuts the kept tokens of one input after another into sequences that fit a row, and keeps the
// statistics:
//
//   cutter.Count(verdict.length, verdict.kept);
//   cutter.Begin(verdict.kept);
//   while (const std::optional<Span> sequence = cutter.Next()) ...
class SequenceCutter {
 public:
  explicit SequenceCutter(const PackingOptions& options);

  // Adds an input to stats(). Call it once for each input, kept or not, in any order.
  void Count(uint32_t length, uint32_t kept);

  void Begin(uint32_t kept) { rest_ = {0, kept}; }

  // The input's next sequence, if it has one left.
  std::optional<Span> Next();

  // Tells that `count` more rows are finished, so the next sequence starts a row.
  void EndRows(uint64_t count);

  // The statistics are right only once EndRows has reported the rows of all the sequences.
  PackingStats stats() const;

 private:
  RowLimits limits_;
  bool concatenate_;
  OpenRow row_;  // Stays empty unless rows are concatenated.
  Span rest_;
  PackingStats totals_;
  uint64_t sequences_ = 0;
  uint64_t large_sequences_ = 0;  // Those so long that no two of them fit in one row.
};

// The tokens in `range` of the input at `index`, as a sequence.
inline Excerpt SequenceOf(const EncodedInput& input, uint64_t index, Span range) {
  return {.source = input,
          .range = range,
          .input_index = index,
          .input_length = input.length(),
          .place = range.start};
}

}  // namespace tokenfeed
