// From a data set's records to the sequences or windows of an epoch, by their lengths alone.

#pragma once

#include <cstdint>

#include "absl/status/statusor.h"

#include "core/base/buffer.h"
#include "core/dataset/epoch_spec.h"
#include "core/dataset/token_store.h"
#include "core/packing/sequence_cutter.h"
#include "core/packing/stats.h"

namespace tokenfeed {

// What becomes of a record under any layout. It is left out if the verdict has a reason. Fails only
// as the store does.
absl::StatusOr<Verdict> JudgeRecord(const StoredRecord& record, const TokenStore& tokens,
                                    const BatchPlan& plan);

struct CutRecords {
  // For each excerpt. Records come in the epoch's order, and each one's excerpts in their own.
  Buffer<uint32_t> records;
  Buffer<uint32_t> places;  // As Excerpt::place.
  Buffer<uint32_t> lengths;

  Buffer<uint32_t> skipped;  // The records that are left out, in the data set's order.
  PackingTally tally;        // Without the rows. Means nothing unless the plan packs.
};

// A bad record that the plan does not skip is INVALID_ARGUMENT, with its "file:line". So are
// options that would cut the records into far more excerpts than any training needs.
absl::StatusOr<CutRecords> CutAllRecords(const EpochSpec& spec, const TokenStore& tokens);

}  // namespace tokenfeed
