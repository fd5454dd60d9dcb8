#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"

#include "core/dataset/planner.h"
#include "core/dataset/row_reader.h"

namespace tokenfeed {

// A planned epoch, any batch of which is read at the same small cost. Immutable, and valid as long
// as its tokenizer. Reading fails only with DATA_LOSS, after which the epoch must be loaded again.
class Epoch {
 public:
  Epoch(std::string fingerprint, BatchOptions batching, std::shared_ptr<const TokenStore> tokens,
        std::shared_ptr<const CacheFile> plan_file);

  const std::string& fingerprint() const { return fingerprint_; }
  // The number of records, not counting those on the other side of a holdout.
  uint64_t records() const { return tokens_->size() - header_.held_out; }
  uint64_t batches() const { return header_.batches.size; }
  uint64_t skipped() const { return header_.skipped.size; }
  // If the layout packs.
  std::optional<PackingStats> stats() const;

  // Find returns the extent of batch `index` without reading its tokens, so that the caller can
  // check its size before calling Read.
  absl::StatusOr<StoredBatch> Find(uint64_t index) const;
  absl::StatusOr<RecordRows> Read(const StoredBatch& batch) const;

  // What Read works from.
  const TokenStore& tokens() const { return *tokens_; }
  absl::StatusOr<Buffer<StoredExcerpt>> ExcerptsOf(const StoredBatch& batch) const;

  // The skipped record with this `number`, which is below skipped(). They are in the data set's
  // order. The reason starts with the record's place, such as "a.jsonl:7".
  absl::StatusOr<SkippedInput> Skipped(uint64_t number) const;

 private:
  std::string fingerprint_;
  BatchOptions batching_;  // Its fields and tensor types are not used.
  std::shared_ptr<const TokenStore> tokens_;
  std::shared_ptr<const CacheFile> plan_file_;
  PlanHeader header_;
};

}  // namespace tokenfeed
