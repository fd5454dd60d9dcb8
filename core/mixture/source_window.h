#pragma once

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"

#include "core/dataset/arrangement.h"
#include "core/dataset/row_reader.h"
#include "core/dataset/shard_loader.h"
#include "core/mixture/source.h"

namespace tokenfeed {

// The rows of one window of a source, which may be none. Immutable, and valid as long as its
// tokenizer.
class SourceWindow {
 public:
  // It may block, fail and throw as LoadEpoch does.
  static absl::StatusOr<std::shared_ptr<const SourceWindow>> Load(const Source& source, WindowId id,
                                                                  const LoadContext& context);

  // For a window whose pieces' tokens are at hand. Fails as Arrange does.
  static absl::StatusOr<std::shared_ptr<const SourceWindow>> Of(
      const Source& source, WindowId id, std::shared_ptr<const TokenStore> tokens);

  SourceWindow(std::shared_ptr<const TokenStore> tokens, Arrangement arranged);

  const TokenStore& tokens() const { return *tokens_; }
  const std::shared_ptr<const TokenStore>& shared_tokens() const { return tokens_; }
  const Arrangement& arranged() const { return arranged_; }
  uint32_t rows() const { return arranged_.row_order.size(); }

  // A digest of the ids and the lengths that the rows were planned from. A saved checkpoint holds
  // it, so that resuming can tell if the records have changed.
  uint64_t digest() const { return digest_; }

  Extent ExtentOf(uint32_t row) const { return arranged_.ExtentOf(arranged_.row_order[row]); }
  // What attention costs for a row: the sum of its sequences' squared lengths.
  uint64_t CostOf(uint32_t row) const { return costs_[row]; }

  // Calls `visit` with each of a row's excerpts.
  template <typename Visit>
  void ForEachExcerpt(uint32_t row, Visit visit) const {
    const std::span<const uint32_t> excerpts = arranged_.rows.Row(arranged_.row_order[row]);
    for (const uint32_t& i : excerpts) visit(arranged_.ExcerptAt(i, &i == &excerpts.back()));
  }

 private:
  std::shared_ptr<const TokenStore> tokens_;
  Arrangement arranged_;
  Buffer<uint64_t> costs_;
  uint64_t digest_ = 0;
};

}  // namespace tokenfeed
