// The list of an epoch's batches. It follows from the records' lengths, and is the same on every
// machine. Checkpoints depend on it: see kPlannerVersion before changing anything that it calls.

#pragma once

#include <cstdint>

#include "absl/status/statusor.h"

#include "core/collation/extent.h"
#include "core/dataset/cache_file.h"
#include "core/dataset/epoch_spec.h"
#include "core/dataset/token_store.h"
#include "core/packing/stats.h"

namespace tokenfeed {

struct StoredExcerpt {
  uint32_t record = 0;
  uint32_t place = 0;  // As Excerpt::place.
  uint32_t length = 0;
  uint32_t ends_row = 0;
};

struct StoredBatch {
  uint64_t first_excerpt = 0;
  Extent extent;
};

// A plan refers to records by number, so it holds for any store of the same content.
struct PlanHeader {
  Stored<StoredBatch> batches;
  Stored<StoredExcerpt> excerpts;
  Stored<uint32_t> skipped;  // Records.
  PackingStats stats;        // If the plan packs.
};

// Fails as CutAllRecords does, and as the draft does.
absl::StatusOr<PlanHeader> WritePlan(const EpochSpec& spec, const TokenStore& tokens,
                                     CacheDraft& draft);

}  // namespace tokenfeed
