#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "core/feed/arranger.h"
#include "core/feed/backlog.h"
#include "core/feed/batch_plan.h"

namespace tokenfeed {

// The rows of one batch, for the plan's layout to write.
struct PlannedBatch {
  uint64_t index = 0;
  Rows rows;
  Extent extent;
};

// Turns a stream of inputs into batches, which depend only on the inputs and on where it was
// flushed. Batches are pulled, so an input of any number of windows takes bounded memory:
//
//   for (each input) {
//     batcher.Add(input);
//     while (auto batch = batcher.Next()) ...
//   }
//
// Not thread-safe, and fit only to be destroyed once it has thrown.
class Batcher {
 public:
  // Up to `lookahead` inputs, at least one, and about `max_waiting_tokens` wait for better rows. A
  // batch that outgrows `max_batch_bytes` is given at once, for the caller to refuse.
  Batcher(const BatchPlan& plan, uint32_t lookahead, uint64_t max_batch_bytes = UINT64_MAX,
          uint64_t max_waiting_tokens = UINT64_MAX);

  const BatchPlan& plan() const { return plan_; }

  // Takes the next input, good or bad, once Next has returned nothing. Returns it if it is skipped.
  // A bad one that the plan does not skip is an error that names its position.
  absl::StatusOr<std::optional<SkippedInput>> Add(absl::StatusOr<EncodedInput> input,
                                                  absl::Time arrival = {});

  // Has Next give all that is held.
  void Flush() { flushing_ = true; }

  // The next batch, or nothing if that takes more inputs.
  std::optional<PlannedBatch> Next();

  // Once Next has returned nothing: the earliest arrival of an input that is still held, or the
  // infinite future.
  absl::Time OldestArrival() const;

  // About how much memory the inputs so far still take, in batches that were given too.
  uint64_t HeldBytes() const;

  // The statistics so far, if the plan packs. Those of rows hold only after a flush.
  std::optional<PackingStats> stats() const { return cutter_->stats(); }

 private:
  bool FillBatch();
  bool FinishRows();
  PlannedBatch TakeBatch();
  void Unpin();
  std::shared_ptr<const TokenColumns> Metered(std::shared_ptr<const TokenColumns> columns) const;

  BatchPlan plan_;
  uint32_t lookahead_;
  uint64_t max_batch_bytes_;
  std::unique_ptr<InputCutter> cutter_;
  std::unique_ptr<Arranger> arranger_;
  Backlog backlog_;
  bool flushing_ = false;
  uint64_t inputs_ = 0;
  Outline last_input_;
  absl::Time last_arrival_;

  PlannedBatch batch_;  // The one being filled.
  absl::Time batch_arrival_ = absl::InfiniteFuture();

  std::shared_ptr<const TokenColumns> last_columns_;
  uint64_t pinned_tokens_ = 0;  // At most this many are kept alive, besides last_columns_.
  std::shared_ptr<std::atomic<uint64_t>> column_bytes_ = std::make_shared<std::atomic<uint64_t>>();
};

}  // namespace tokenfeed
