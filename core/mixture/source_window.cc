#include "core/mixture/source_window.h"

#include <utility>

#include "core/base/pacing.h"
#include "core/cache/hash64.h"
#include "core/dataset/combine.h"

namespace tokenfeed {

absl::StatusOr<std::shared_ptr<const SourceWindow>> SourceWindow::Load(const Source& source,
                                                                       WindowId id,
                                                                       const LoadContext& context) {
  const Buffer<uint64_t> pieces = source.PiecesOf(id);
  const ShardRequest request{source.recipe(), source.listing(), pieces, /*hash_blocks=*/false,
                             source.batching().skip_bad_inputs};
  std::shared_ptr<const SourceWindow> window;
  TF_RETURN_IF_ERROR(WithShards(
      request, context, [&](const std::shared_ptr<const TokenStore>& tokens) -> absl::Status {
        TF_ASSIGN_OR_RETURN(window, Of(source, id, tokens));
        return absl::OkStatus();
      }));
  return window;
}

absl::StatusOr<std::shared_ptr<const SourceWindow>> SourceWindow::Of(
    const Source& source, WindowId id, std::shared_ptr<const TokenStore> tokens) {
  TF_ASSIGN_OR_RETURN(Arrangement arranged,
                      Arrange(*tokens, source.batching(),
                              {source.SeedFor("records", id), source.SeedFor("rows", id)}));
  return std::make_shared<const SourceWindow>(std::move(tokens), std::move(arranged));
}

SourceWindow::SourceWindow(std::shared_ptr<const TokenStore> tokens, Arrangement arranged)
    : tokens_(std::move(tokens)), arranged_(std::move(arranged)) {
  costs_.Room(rows());
  for (const uint32_t row : arranged_.row_order) {
    Checkpoint();
    uint64_t cost = 0;
    PacedForEach(arranged_.rows.Row(row), [&](uint32_t i) {
      cost += uint64_t{arranged_.lengths[i]} * arranged_.lengths[i];
    });
    costs_.push_back(cost);
  }
  digest_ = Combine(Hash64(std::as_bytes(std::span(arranged_.lengths))),
                    Hash64(std::as_bytes(std::span(arranged_.records))));
  PacedForEach<4096>(tokens_->pieces(), [&](const PieceShard& piece) {
    digest_ = Combine(digest_, piece.header().ids_sum);
  });
}

}  // namespace tokenfeed
