// From records to rows, by their lengths alone, and the same on every machine. Checkpoints depend
// on it: see kPlannerVersion before changing anything that it calls.

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"

#include "core/base/buffer.h"
#include "core/dataset/token_store.h"
#include "core/feed/batch_plan.h"

namespace tokenfeed {

// One excerpt of a row, with the number of its record.
struct StoredExcerpt {
  uint32_t record = 0;
  Cut cut;  // For a group, the length is that of its longest input.
  uint32_t ends_row = 0;
};

struct Arrangement {
  // For each excerpt. Records come in their shuffled order, and each one's excerpts in their own.
  Buffer<uint32_t> records;
  Buffer<uint32_t> places;  // As Excerpt::place.
  Buffer<uint32_t> lengths;

  RowPlan rows;                // Groups of excerpts.
  Buffer<uint32_t> row_order;  // In which they are to be served.

  Buffer<uint32_t> skipped;  // The records that are left out, in the data set's order.
  uint64_t held_out = 0;     // How many fall on the other side of a holdout.
  PackingStats stats;        // If the plan packs.

  StoredExcerpt ExcerptAt(uint32_t i, bool ends_row) const {
    return {records[i], {places[i], lengths[i]}, ends_row ? 1U : 0U};
  }
  Extent ExtentOf(uint32_t row) const;
};

// Nothing is shuffled without them.
struct Seeds {
  std::optional<uint64_t> records;
  std::optional<uint64_t> rows;
};

// A bad record that the plan does not skip is INVALID_ARGUMENT, with its place. So are options that
// would cut the records into far more excerpts than any training needs. It also fails as the store
// does.
absl::StatusOr<Arrangement> Arrange(const TokenStore& tokens, const BatchPlan& plan, Seeds seeds);

// For one of Arrangement::skipped. It is valid UTF-8, and starts with the record's place.
absl::StatusOr<std::string> WhySkipped(const StoredRecord& record, const TokenStore& tokens,
                                       const BatchPlan& plan);

// An order for the first `count` groups that undoes any sorting by length: a shuffle, or else the
// order in which their first members came.
Buffer<uint32_t> Mix(const RowPlan& groups, size_t count, std::optional<uint64_t> seed);

}  // namespace tokenfeed
