// Plans rows from the records' lengths alone, with the same result on every machine. Users' saved
// checkpoints depend on that result: see kPlannerVersion before changing anything that it calls.

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"

#include "core/base/buffer.h"
#include "core/dataset/token_store.h"
#include "core/feed/batch_options.h"

namespace tokenfeed {

// One excerpt of a row, with the number of its record.
struct StoredExcerpt {
  uint32_t record = 0;
  Cut cut;  // For a group, the length is that of its longest input.
  uint32_t ends_row = 0;
};

// Which excerpts the records are cut into, which rows those form, and the order of the rows.
struct Arrangement {
  // These three have one element for each excerpt: its record's number, its place and its length.
  // Records come in their shuffled order, and the excerpts of one record stay in order.
  Buffer<uint32_t> records;
  Buffer<uint32_t> places;  // As Excerpt::place.
  Buffer<uint32_t> lengths;

  RowPlan rows;                // Each row, as indices into the three buffers above.
  Buffer<uint32_t> row_order;  // The rows' numbers, in the order in which they are served.

  Buffer<uint32_t> skipped;  // The records that are left out, in the data set's order.
  uint64_t held_out = 0;     // How many fall on the other side of a holdout.
  PackingStats stats;        // If the layout packs.

  StoredExcerpt ExcerptAt(uint32_t i, bool ends_row) const {
    return {records[i], {places[i], lengths[i]}, ends_row ? 1U : 0U};
  }
  Extent ExtentOf(uint32_t row) const;
};

// The seeds for shuffling the records, and the packed rows. An unset seed means no such shuffle.
struct Seeds {
  std::optional<uint64_t> records;
  std::optional<uint64_t> rows;
};

// A bad record that `batching` does not skip is INVALID_ARGUMENT, with its place. So are options
// that would cut the records into far more excerpts than any training needs. It also fails as the
// store does.
absl::StatusOr<Arrangement> Arrange(const TokenStore& tokens, const BatchOptions& batching,
                                    Seeds seeds);

// Why a record in Arrangement::skipped was left out. The text is valid UTF-8, and starts with the
// record's place, such as "a.jsonl:7".
absl::StatusOr<std::string> WhySkipped(const StoredRecord& record, const TokenStore& tokens,
                                       const BatchOptions& batching);

// Orders the first `count` groups (rows of excerpts, or batches of rows) so that they are no longer
// sorted by length. With a seed it shuffles them; without, it sorts them by their first member's
// index.
Buffer<uint32_t> Mix(const RowPlan& groups, size_t count, std::optional<uint64_t> seed);

}  // namespace tokenfeed
