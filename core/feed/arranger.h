#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"

#include "core/collation/truncator.h"
#include "core/feed/backlog.h"
#include "core/packing/sequence_cutter.h"
#include "core/packing/stats.h"

namespace tokenfeed {

// The part of batching that differs between collating and packing: how an input is cut, and how
// the excerpts that wait become rows.
class Arranger {
 public:
  virtual ~Arranger() = default;

  // Starts on the next input, which may be a bad one. Returns why it is bad, or why it is skipped
  // though good, or nothing.
  virtual absl::StatusOr<std::optional<SkippedInput>> Begin(uint64_t index,
                                                            absl::StatusOr<EncodedInput> input) = 0;

  // That input's next excerpt, if it has one left.
  virtual std::optional<Excerpt> Cut() = 0;

  // Adds an excerpt to the backlog, and finishes any row that would gain nothing by waiting.
  virtual void Place(HeldExcerpt held, Backlog& backlog) = 0;

  // Finishes at least half of what waits, and all of it if `flush`.
  virtual void Finish(Backlog& backlog, bool flush) = 0;

  // Of the rows finished so far, if they are packed.
  virtual std::optional<PackingStats> stats() const { return std::nullopt; }
};

// One window to a row, in input order or grouped by length.
std::unique_ptr<Arranger> MakeWindowArranger(const TruncationOptions& options,
                                             bool group_by_length);

// Packed rows. The emptiest are carried over, to be packed again with later inputs.
std::unique_ptr<Arranger> MakePackArranger(const PackingOptions& options);

}  // namespace tokenfeed
