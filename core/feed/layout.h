// The common interface to collating and packing, for code that makes a series of batches.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <variant>

#include "absl/status/statusor.h"

#include "core/collation/collator.h"
#include "core/collation/outline.h"
#include "core/feed/row_counts.h"
#include "core/packing/packer.h"

namespace tokenfeed {

class Arranger;

// The token counts that an InputCutter needs to cut an input. When collating, they are the lengths
// of its two texts. When packing, `first` is the number of tokens to pack, special ones included.
struct Kept {
  uint32_t first = 0;
  uint32_t second = 0;
};

// Which excerpt of an input is meant.
struct Cut {
  uint32_t place = 0;  // As Excerpt::place.
  uint32_t length = 0;
};

// Cuts one input after another, by lengths alone. Not thread-safe.
class InputCutter {
 public:
  virtual ~InputCutter() = default;

  // Adds an input to stats(). Call it once for each input, kept or not, in any order.
  virtual void Count(const Verdict& /*verdict*/) {}

  // Starts on the next input, whose excerpts Next then returns.
  virtual void Begin(Kept kept, const TokenFrame& frame) = 0;

  // The input's next excerpt, if it has one left.
  virtual std::optional<Cut> Next() = 0;

  // Tells that `count` more rows are finished.
  virtual void EndRows(uint64_t /*count*/) {}

  // The statistics of all inputs so far, or nothing if the layout does not pack.
  virtual std::optional<PackingStats> stats() const { return std::nullopt; }
};

// A way to turn inputs into rows and rows into tensors: collating or packing. Immutable.
class Layout {
 public:
  using Options = std::variant<CollationOptions, PackingOptions>;
  using Tensors = std::variant<CollatedBatch, PackedBatch>;

  struct KeepDecision {
    Verdict verdict;
    // These are set only if the input is kept, which is when `verdict.reason` is empty.
    Kept kept;
    uint64_t excerpts = 0;  // How many it is cut into. kConcatenate may make one more.
    bool has_label = true;  // Whether a kept token has a label; see Outline::labelled.
  };

  static std::shared_ptr<const Layout> Of(const Collator& collator);
  static std::shared_ptr<const Layout> Of(const Packer& packer);

  virtual ~Layout() = default;

  virtual Options options() const = 0;
  virtual FieldSet fields() const = 0;
  virtual TokenId pad_id() const = 0;
  // Whether a row may hold several excerpts.
  virtual bool packs() const = 0;

  // A batch's positions, padding included, and its size on the wire.
  virtual uint64_t Positions(const Extent& extent) const = 0;
  virtual uint64_t Bytes(const Extent& extent) const = 0;

  virtual KeepDecision WhatToKeep(const Outline& outline) const = 0;

  // The layout must outlive the cutter.
  virtual std::unique_ptr<InputCutter> NewCutter() const = 0;

  // Makes the excerpt for a `cut` that a cutter returned for this input. `index` becomes its
  // Excerpt::input_index.
  virtual Excerpt ExcerptOf(const Outline& outline, uint64_t index, Cut cut) const = 0;

  // The excerpt for the one row of a filler: a batch for a rank that has no real rows at a step.
  // `outline` must be that of an input of one token.
  virtual Excerpt FillerOf(const Outline& outline) const = 0;

  // Rows for excerpts that are all known at once.
  virtual RowPlan Arrange(std::span<const uint32_t> lengths) const = 0;

  // An arranger for excerpts that come one by one from `cutter`, which must outlive the arranger.
  virtual std::unique_ptr<Arranger> NewArranger(InputCutter& cutter,
                                                bool group_by_length) const = 0;

  virtual RowCounts Count(const Rows& rows) const = 0;

  // Writes the tensors. The inputs of `rows` must have been encoded with the columns that fields()
  // need (see WithColumnsFor). Fails only with the executor's error.
  virtual absl::StatusOr<Tensors> Write(Rows rows, Executor& executor) const = 0;
};

}  // namespace tokenfeed
