// The one interface to collating and packing, for all that makes a run of batches.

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

// The token counts from which an input that is kept can be cut.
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

  // Each input is counted once, whether or not it is kept, and in any order.
  virtual void Count(const Verdict& /*verdict*/) {}

  virtual void Begin(Kept kept, const Template& form) = 0;

  // The input's next excerpt, if it has one left.
  virtual std::optional<Cut> Next() = 0;

  // Tells that `count` more rows are finished.
  virtual void EndRows(uint64_t /*count*/) {}

  // Of all so far, if it is packed.
  virtual std::optional<PackingStats> stats() const { return std::nullopt; }
};

// Immutable.
class Layout {
 public:
  using Options = std::variant<CollationOptions, PackingOptions>;
  using Tensors = std::variant<CollatedBatch, PackedBatch>;

  struct KeepDecision {
    Verdict verdict;
    // These are set if the verdict has no reason.
    Kept kept;
    uint64_t excerpts = 0;  // Concatenating may add one.
    bool has_label = true;  // If the outline knows.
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

  // The layout must outlive it.
  virtual std::unique_ptr<InputCutter> NewCutter() const = 0;

  // What a cutter gave for this input, which lies at `index`.
  virtual Excerpt ExcerptOf(const Outline& outline, uint64_t index, Cut cut) const = 0;

  // The excerpt of a filler's row, for an input of one token.
  virtual Excerpt FillerOf(const Outline& outline) const = 0;

  // Rows for excerpts that are all known at once.
  virtual RowPlan Arrange(std::span<const uint32_t> lengths) const = 0;

  // For excerpts that come one by one from `cutter`, which must outlive it.
  virtual std::unique_ptr<Arranger> NewArranger(InputCutter& cutter,
                                                bool group_by_length) const = 0;

  virtual RowCounts Count(const Rows& rows) const = 0;

  // `rows` were encoded with the fields' columns. Fails only with the executor's error.
  virtual absl::StatusOr<Tensors> Write(Rows rows, Executor& executor) const = 0;
};

}  // namespace tokenfeed
