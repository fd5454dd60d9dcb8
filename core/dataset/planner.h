// Plans the list of an epoch's batches. Users' saved checkpoints depend on the result: see
// kPlannerVersion before changing anything that it calls.

#pragma once

#include <cstdint>

#include "absl/status/statusor.h"

#include "core/cache/cache_draft.h"
#include "core/collation/extent.h"
#include "core/dataset/arrangement.h"
#include "core/dataset/epoch_spec.h"

namespace tokenfeed {

struct StoredBatch {
  uint64_t first_excerpt = 0;
  Extent extent;
};

// A plan refers to records by number, so it holds for any store of the same content.
struct PlanHeader {
  Stored<StoredBatch> batches;
  Stored<StoredExcerpt> excerpts;
  Stored<uint32_t> skipped;  // Records.
  uint64_t held_out = 0;
  PackingStats stats;  // If the layout packs.
};

// Plans the epoch and appends the plan's arrays to `draft`. Returns the header to commit the draft
// with. Fails as Arrange does.
absl::StatusOr<PlanHeader> WritePlan(const EpochSpec& spec, const TokenStore& tokens,
                                     CacheDraft& draft);

}  // namespace tokenfeed
