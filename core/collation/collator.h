#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"

#include "core/base/executor.h"
#include "core/collation/excerpt.h"
#include "core/collation/extent.h"
#include "core/collation/tensor.h"
#include "core/collation/truncator.h"

namespace tokenfeed {

enum class Padding {
  kNone,
  kLongest,
  kFixed,  // To the truncation's max_length.
};

struct CollationOptions {
  TruncationOptions truncation;
  Padding padding = Padding::kLongest;
  Side padding_side = Side::kRight;
  uint32_t pad_to_multiple_of = 0;  // For kLongest.
  TokenId pad_id = 0;
  // If set, this id is appended to each input before it is truncated, unless the input is empty, is
  // sealed, or ends in it already.
  std::optional<TokenId> appended_eos_id;
  uint32_t first_position = 0;
};

// The windows of a list of inputs, counted but not yet made.
struct WindowPlan {
  std::vector<EncodedInput> inputs;
  std::vector<Windows> windows;  // For each input.
  Extent extent;

  // Makes the excerpts, one for each window, in input order.
  std::vector<Excerpt> Cut() const;
};

struct CollatedBatch {
  std::vector<Excerpt> rows;
  // Of shape [rows, seq_len], or [tokens] when unpadded.
  std::vector<Tensor> tensors;
  // The padded length, or the longest row's when unpadded.
  uint32_t seq_len = 0;
  // Unpadded only: where each row starts, and then where the last ends.
  std::vector<uint32_t> row_offsets;
  // How many tokens of each row have a label. Empty unless Field::kLabels was asked for.
  std::vector<uint32_t> label_counts;
};

// Lays out windows, one to a row. Immutable.
class Collator {
 public:
  // The padding on either side of a row's tokens.
  struct Margins {
    uint32_t left = 0;
    uint32_t right = 0;
  };

  // INVALID_ARGUMENT, naming the option, if the options contradict each other.
  static absl::StatusOr<Collator> Create(const CollationOptions& options,
                                         const TensorOptions& tensors);

  const CollationOptions& options() const { return options_; }
  FieldSet fields() const { return tensors_.fields; }

  // Why Plan would refuse this input, or OK.
  absl::Status Check(const EncodedInput& input) const;

  // An input that cannot be truncated is INVALID_ARGUMENT, with its position.
  absl::StatusOr<WindowPlan> Plan(std::vector<EncodedInput> inputs) const;

  // A batch's seq_len.
  uint64_t Width(const Extent& extent) const;
  // The number of token positions in a batch, padding included.
  uint64_t Positions(const Extent& extent) const;
  // The bytes of a batch's tensors, plus an upper bound on those that describe its rows in a reply.
  uint64_t Bytes(const Extent& extent) const;

  // The padding around a row of `length` tokens in a batch whose seq_len is `width`.
  Margins MarginsOf(uint32_t length, uint32_t width) const;
  // Writes the tensors. The inputs of `rows` must have been encoded with the columns that fields()
  // need (see WithColumnsFor), and the batch must have fewer than 2^32 positions. Fails only with
  // the executor's error.
  absl::StatusOr<CollatedBatch> Collate(std::vector<Excerpt> rows, Executor& executor) const;

 private:
  Collator(const CollationOptions& options, const TensorOptions& tensors)
      : options_(options), tensors_(tensors) {}

  void WriteRow(Field field, const Excerpt& row, uint32_t width, TensorCursor& out) const;

  CollationOptions options_;
  TensorOptions tensors_;
};

}  // namespace tokenfeed
