#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

#include "core/base/executor.h"
#include "core/collation/extent.h"
#include "core/collation/tensor.h"
#include "core/packing/options.h"
#include "core/packing/row_writer.h"
#include "core/packing/stats.h"
#include "core/packing/verdict.h"

namespace tokenfeed {

// A list of inputs, arranged in rows but not yet written.
struct Packing {
  Rows rows;
  Extent extent;
  PackingStats stats;
  std::vector<SkippedInput> skipped;
};

// Lays out several sequences to a row. Immutable.
class Packer {
 public:
  // INVALID_ARGUMENT, naming the option, if the options cannot be met.
  static absl::StatusOr<Packer> Create(const PackingOptions& options, const TensorOptions& tensors);

  const PackingOptions& options() const { return options_; }
  FieldSet fields() const { return tensors_.fields; }

  // A batch's positions, padding included.
  uint64_t Positions(const Extent& extent) const;
  // The bytes of a batch's tensors, plus an upper bound on those that describe its rows and
  // sequences in a reply.
  uint64_t Bytes(const Extent& extent) const;

  // Why Plan would reject this input, or OK.
  absl::Status Check(const EncodedInput& input) const;

  // A rejected input is INVALID_ARGUMENT, with its position. Before any input is cut, `admit` is
  // told the least Bytes that the batch can have, and may refuse it.
  absl::StatusOr<Packing> Plan(std::span<const EncodedInput> inputs,
                               absl::FunctionRef<absl::Status(uint64_t)> admit) const;

  // See WriteRows.
  absl::StatusOr<PackedBatch> Write(Rows rows, Executor& executor) const {
    return WriteRows(std::move(rows), options_, tensors_, executor);
  }

 private:
  Packer(const PackingOptions& options, const TensorOptions& tensors)
      : options_(options), tensors_(tensors) {}

  PackingOptions options_;
  TensorOptions tensors_;
};

}  // namespace tokenfeed
