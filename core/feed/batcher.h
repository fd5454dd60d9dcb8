#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "core/feed/arranger.h"
#include "core/feed/backlog.h"
#include "core/feed/batch_options.h"

namespace tokenfeed {

// The rows of one batch, for the layout to write.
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
  // The batcher holds back up to `lookahead` inputs (which must be at least 1) and about
  // `max_waiting_tokens` tokens, so that it can choose better rows among them. Next returns a batch
  // as soon as it exceeds `max_batch_bytes`, so that the caller can refuse it.
  Batcher(const BatchOptions& batching, uint32_t lookahead, uint64_t max_batch_bytes = UINT64_MAX,
          uint64_t max_waiting_tokens = UINT64_MAX);

  const BatchOptions& batching() const { return batching_; }

  // Takes the next input, or the error from encoding it. Call it only after Next has returned
  // nothing. Returns a SkippedInput if the input is left out. A bad input that the options do not
  // skip is an error that names its position.
  absl::StatusOr<std::optional<SkippedInput>> Add(absl::StatusOr<EncodedInput> input,
                                                  absl::Time arrival = {});

  // Makes Next return all that is held, even in a short batch, without waiting for more inputs.
  void Flush() { flushing_ = true; }

  // The next batch, or nothing if that takes more inputs.
  std::optional<PlannedBatch> Next();

  // Once Next has returned nothing: the earliest arrival of an input that is still held, or the
  // infinite future.
  absl::Time OldestArrival() const;

  // About how much memory the inputs added so far still take. It includes the tokens of batches
  // that Next has returned, for as long as the caller keeps those.
  uint64_t HeldBytes() const;

  // The statistics so far, if the layout packs. The figures that depend on rows are right only
  // after a flush.
  std::optional<PackingStats> stats() const { return cutter_->stats(); }

 private:
  bool FillBatch();
  bool FinishRows();
  PlannedBatch TakeBatch();
  void Unpin();
  std::shared_ptr<const TokenColumns> Metered(std::shared_ptr<const TokenColumns> columns) const;

  BatchOptions batching_;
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
  // An upper bound on the tokens that held excerpts keep alive, besides those of last_columns_.
  uint64_t pinned_tokens_ = 0;
  std::shared_ptr<std::atomic<uint64_t>> column_bytes_ = std::make_shared<std::atomic<uint64_t>>();
};

}  // namespace tokenfeed
