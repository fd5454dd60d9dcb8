#include "core/dataset/epoch.h"

#include <utility>

#include "core/base/status.h"

namespace tokenfeed {

Epoch::Epoch(std::string fingerprint, BatchOptions batching,
             std::shared_ptr<const TokenStore> tokens, std::shared_ptr<const CacheFile> plan_file)
    : fingerprint_(std::move(fingerprint)),
      batching_(std::move(batching)),
      tokens_(std::move(tokens)),
      plan_file_(std::move(plan_file)),
      header_(plan_file_->header<PlanHeader>()) {}

std::optional<PackingStats> Epoch::stats() const {
  return batching_.layout->packs() ? std::optional(header_.stats) : std::nullopt;
}

absl::StatusOr<StoredBatch> Epoch::Find(uint64_t index) const {
  return plan_file_->At(header_.batches, index);
}

absl::StatusOr<Buffer<StoredExcerpt>> Epoch::ExcerptsOf(const StoredBatch& batch) const {
  Buffer<StoredExcerpt> excerpts;
  TF_RETURN_IF_ERROR(
      plan_file_->Append(header_.excerpts, batch.first_excerpt, batch.extent.excerpts, excerpts));
  return excerpts;
}

absl::StatusOr<RecordRows> Epoch::Read(const StoredBatch& batch) const {
  TF_ASSIGN_OR_RETURN(const Buffer<StoredExcerpt> excerpts, ExcerptsOf(batch));
  RowReader reader(batching_, batch.extent, tokens_->has_extras());
  for (const StoredExcerpt& excerpt : excerpts) reader.Add(*tokens_, excerpt, excerpt.record);
  return std::move(reader).Finish();
}

absl::StatusOr<SkippedInput> Epoch::Skipped(uint64_t number) const {
  TF_ASSIGN_OR_RETURN(const uint32_t index, plan_file_->At(header_.skipped, number));
  Buffer<StoredInput> room;
  TF_ASSIGN_OR_RETURN(const StoredRecord record, tokens_->At(index, room));
  TF_ASSIGN_OR_RETURN(std::string reason, WhySkipped(record, *tokens_, batching_));
  return SkippedInput{index, std::move(reason)};
}

}  // namespace tokenfeed
