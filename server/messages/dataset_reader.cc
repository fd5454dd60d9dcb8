#include "server/messages/dataset_reader.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "core/base/status.h"
#include "server/messages/chat_reader.h"
#include "server/messages/option_reader.h"

namespace tokenfeed::server {
namespace {

using enum Column::Kind;

constexpr int kMaxKeys = 1024;

Column Two(Column::Kind kind, const v1::ColumnPair& keys) {
  return {kind, keys.first(), keys.second()};
}

// A Dataset and a Column have these three kinds in common.
template <typename Message>
Column ReadTexts(const Message& column) {
  if (column.has_pair_keys()) return Two(kPair, column.pair_keys());
  if (column.has_prompt_completion_keys())
    return Two(kPromptCompletion, column.prompt_completion_keys());
  return column.has_text_key() ? Column{kText, column.text_key()} : Column();
}

absl::StatusOr<Column> ReadColumn(const v1::Column& column) {
  if (column.has_words_key()) return Column{kWords, column.words_key()};
  if (column.has_token_ids_keys()) return Two(kTokenIds, column.token_ids_keys());
  if (!column.has_chat_keys()) return ReadTexts(column);
  const v1::ChatKeys& keys = column.chat_keys();
  if (keys.messages_key().empty()) return InvalidArgument("chat_keys needs a messages_key");
  return Column{kChat, keys.messages_key(), keys.prompt_key(), keys.tools_key(),
                keys.variables_key()};
}

absl::StatusOr<Columns> ReadColumns(const v1::Dataset& dataset) {
  const int parts = dataset.group().columns_size();
  if (dataset.has_group() && (parts == 0 || parts > kMaxKeys))
    return InvalidArgument("a group has 1 to %d columns, not %d", kMaxKeys, parts);
  if (dataset.extra_keys_size() > kMaxKeys)
    return InvalidArgument("extra_keys has more than %d keys", kMaxKeys);
  const Holdout holdout{dataset.holdout().fraction(), dataset.holdout().take()};
  if (!(holdout.fraction >= 0) || holdout.fraction > 1)
    return InvalidArgument("the holdout's fraction is %g, but must be from 0 to 1",
                           holdout.fraction);

  Columns columns{
      {}, dataset.has_group(), {dataset.extra_keys().begin(), dataset.extra_keys().end()}, holdout};
  for (const v1::Column& column : dataset.group().columns()) {
    TF_ASSIGN_OR_RETURN(columns.parts.emplace_back(), ReadColumn(column));
  }
  if (!dataset.has_group()) {
    TF_ASSIGN_OR_RETURN(columns.parts.emplace_back(),
                        dataset.has_column() ? ReadColumn(dataset.column()) : ReadTexts(dataset));
  }
  return columns;
}

// Reads the recipes of data sets that share one v1::BatchPlan, such as a mixture's sources. Those
// with chats share one ChatRenderer.
class RecipeReader {
 public:
  RecipeReader(const v1::BatchPlan& plan, const ServedTokenizer& served, const Limits& limits)
      : plan_(plan), served_(served), limits_(limits) {}

  absl::StatusOr<Recipe> Read(const v1::Dataset& dataset, const Layout& layout) {
    Recipe recipe{.tokenizer = &served_.tokenizer()};
    TF_ASSIGN_OR_RETURN(recipe.columns, ReadColumns(dataset));
    TF_ASSIGN_OR_RETURN(recipe.options, ReadEncodeOptions(plan_.options(), layout.fields()));
    if (recipe.columns.is_group && (layout.packs() || plan_.collation().return_overflowing())) {
      return InvalidArgument(
          "a group has one row for each record, so it is for collation without return_overflowing");
    }
    if (!recipe.columns.Has(kChat)) return recipe;
    if (!renderer_) {
      TF_ASSIGN_OR_RETURN(ChatOptions options, ReadChatOptions(plan_.options().chat(), limits_));
      TF_ASSIGN_OR_RETURN(ChatRenderer renderer,
                          ChatRenderer::Create(served_.chat_format(), std::move(options)));
      renderer_ = std::make_shared<const ChatRenderer>(std::move(renderer));
    }
    recipe.renderer = renderer_;
    return recipe;
  }

 private:
  const v1::BatchPlan& plan_;
  const ServedTokenizer& served_;
  const Limits& limits_;
  std::shared_ptr<const ChatRenderer> renderer_;
};

template <typename Request>
absl::StatusOr<Share> ReadShare(const Request& request, uint64_t start_batch) {
  using enum Remainder;
  Share share{request.rank(), std::max(request.world_size(), 1U), start_batch};
  if (share.rank >= share.world_size) {
    return InvalidArgument("rank is %d, but must be less than world_size, %d", share.rank,
                           share.world_size);
  }
  TF_ASSIGN_OR_RETURN(share.remainder,
                      ReadEnum("remainder", request.remainder(), {kPad, kPad, kDrop, kUneven}));
  return share;
}

}  // namespace

absl::StatusOr<EpochSpec> ReadEpochSpec(const v1::ReadDatasetRequest& request,
                                        const ServedTokenizer& served, const Limits& limits) {
  const v1::Dataset& dataset = request.dataset();
  EpochSpec spec{.files = {dataset.files().begin(), dataset.files().end()},
                 .epoch = request.epoch(),
                 .expected_fingerprint = request.expected_fingerprint()};
  TF_ASSIGN_OR_RETURN(spec.batching, ReadBatchOptions(request.plan(), served.info()));
  TF_ASSIGN_OR_RETURN(
      spec.recipe,
      RecipeReader(request.plan(), served, limits).Read(dataset, *spec.batching.layout));
  spec.batching.parts = spec.recipe.columns.parts.size();
  if (request.has_shuffle_seed()) spec.shuffle_seed = request.shuffle_seed();
  return spec;
}

absl::StatusOr<MixtureSpec> ReadMixtureSpec(const v1::ReadMixtureRequest& request,
                                            const ServedTokenizer& served, const Limits& limits) {
  MixtureSpec spec;
  TF_ASSIGN_OR_RETURN(spec.batching, ReadBatchOptions(request.plan(), served.info()));
  RecipeReader recipes(request.plan(), served, limits);
  for (const v1::Source& source : request.sources()) {
    Checkpoint();
    absl::StatusOr<Recipe> recipe = recipes.Read(source.dataset(), *spec.batching.layout);
    TF_RETURN_IF_ERROR(WithContext("source " + Quoted(source.name()), recipe.status()));
    spec.batching.parts = recipe->columns.parts.size();
    spec.sources.push_back(
        {.name = source.name(),
         .files = {source.dataset().files().begin(), source.dataset().files().end()},
         .recipe = *std::move(recipe),
         .weight = source.has_weight() ? source.weight() : 1,
         .passes = source.passes(),
         .window_bytes =
             source.window_bytes() > 0 ? source.window_bytes() : SourceSpec::kDefaultWindowBytes});
  }
  if (request.has_shuffle_seed()) spec.shuffle_seed = request.shuffle_seed();
  return spec;
}

absl::StatusOr<Share> ReadShare(const v1::ReadDatasetRequest& request) {
  return ReadShare(request, request.start_batch());
}

absl::StatusOr<Share> ReadShare(const v1::ReadMixtureRequest& request) {
  return ReadShare(request, 0);
}

}  // namespace tokenfeed::server
