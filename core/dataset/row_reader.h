#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "core/dataset/arrangement.h"
#include "core/dataset/token_store.h"

namespace tokenfeed {

// The rows of one batch of records, for the layout to write.
struct RecordRows {
  // The batch for a rank that has no real rows at a step: one row, laid out as for an input of one
  // pad token, with no label.
  static RecordRows Filler(const BatchOptions& batching, bool with_extras);

  std::vector<Rows> parts;          // One for each column.
  std::vector<std::string> extras;  // For each excerpt of a part, if they were asked for.
};

// Reads the tokens of one batch, from any stores that were made with the same encoding options.
class RowReader {
 public:
  // `batching` must outlive the reader. `extent` is that of the batch.
  RowReader(const BatchOptions& batching, const Extent& extent, bool with_extras);

  // Reads the next excerpt's tokens, and gives it `input_index`. Returns where its record lies in
  // its file. Any error is kept for Finish.
  RecordOrigin Add(const TokenStore& tokens, const StoredExcerpt& excerpt, uint64_t input_index);

  // Returns the rows, or the first error from a store. Add goes on reading after an error, so by
  // now all the damaged shards that the batch needs are known to be damaged.
  absl::StatusOr<RecordRows> Finish() &&;

 private:
  absl::Status Load(const TokenStore& tokens, const StoredRecord& record,
                    const StoredExcerpt& excerpt, uint64_t input_index);

  const BatchOptions& batching_;
  uint64_t tokens_;
  bool with_extras_;
  RecordRows rows_;
  absl::Status status_;
  std::array<std::shared_ptr<TokenColumns>, 2> columns_;  // Without a loss mask, and with one.
  Buffer<StoredInput> room_;
};

}  // namespace tokenfeed
