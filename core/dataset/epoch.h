#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"

#include "core/dataset/planner.h"
#include "core/dataset/token_store.h"
#include "core/feed/batcher.h"

namespace tokenfeed {

// A planned epoch, any batch of which is read at the same small cost. Immutable, and valid as long
// as its tokenizer. Reading fails only with DATA_LOSS, after which the epoch must be loaded again.
class Epoch {
 public:
  Epoch(std::string fingerprint, const BatchPlan& plan, TokenStore tokens, CacheFile plan_file);

  const std::string& fingerprint() const { return fingerprint_; }
  uint64_t records() const { return tokens_.size(); }
  uint64_t batches() const { return header_.batches.size; }
  uint64_t skipped() const { return header_.skipped.size; }
  // If the plan packs.
  std::optional<PackingStats> stats() const;

  // A batch is found first, so that its size can be judged before its tokens are read.
  absl::StatusOr<StoredBatch> Find(uint64_t index) const;
  absl::StatusOr<Rows> Read(const StoredBatch& batch) const;

  // One of the records that are left out, in their order. The reason starts with "file:line".
  absl::StatusOr<SkippedInput> Skipped(uint64_t number) const;

 private:
  absl::StatusOr<Excerpt> Cut(const StoredExcerpt& stored, const StoredRecord& record) const;

  std::string fingerprint_;
  BatchPlan plan_;  // Its fields and tensor types are not used.
  TokenStore tokens_;
  CacheFile plan_file_;
  PlanHeader header_;
};

// One row, as for an input of one pad token, with no label.
PlannedBatch FillerBatch(const BatchPlan& plan, uint64_t index);

}  // namespace tokenfeed
