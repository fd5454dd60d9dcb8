#include "server/messages/dataset_reader.h"

#include <algorithm>

#include "core/base/status.h"
#include "server/messages/option_reader.h"

namespace tokenfeed::server {
namespace {

Columns ReadColumns(const v1::Dataset& dataset) {
  using enum Columns::Kind;
  const auto two = [](Columns::Kind kind, const v1::ColumnPair& keys) {
    return Columns{kind, keys.first(), keys.second()};
  };
  if (dataset.has_pair_keys()) return two(kPair, dataset.pair_keys());
  if (dataset.has_prompt_completion_keys()) {
    return two(kPromptCompletion, dataset.prompt_completion_keys());
  }
  return dataset.has_text_key() ? Columns{kText, dataset.text_key()} : Columns{};
}

}  // namespace

absl::StatusOr<EpochSpec> ReadEpochSpec(const v1::ReadDatasetRequest& request,
                                        const Tokenizer& tokenizer) {
  const v1::Dataset& dataset = request.dataset();
  TF_ASSIGN_OR_RETURN(const BatchPlan plan, ReadBatchPlan(request.plan(), tokenizer.info()));
  TF_ASSIGN_OR_RETURN(const EncodeOptions options,
                      ReadEncodeOptions(request.plan().options(), plan.fields()));
  EpochSpec spec{.files = {dataset.files().begin(), dataset.files().end()},
                 .recipe = {&tokenizer, ReadColumns(dataset), options},
                 .plan = plan,
                 .epoch = request.epoch(),
                 .expected_fingerprint = request.expected_fingerprint()};
  if (request.has_shuffle_seed()) spec.shuffle_seed = request.shuffle_seed();
  return spec;
}

absl::StatusOr<Share> ReadShare(const v1::ReadDatasetRequest& request) {
  using enum Remainder;
  Share share{request.rank(), std::max(request.world_size(), 1U), request.start_batch()};
  if (share.rank >= share.world_size) {
    return InvalidArgument("rank is %d, but must be less than world_size, %d", share.rank,
                           share.world_size);
  }
  TF_ASSIGN_OR_RETURN(share.remainder,
                      ReadEnum("remainder", request.remainder(), {kPad, kPad, kDrop, kUneven}));
  return share;
}

}  // namespace tokenfeed::server
