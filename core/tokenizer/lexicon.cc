#include "core/tokenizer/lexicon.h"

#include <utility>

#include "absl/container/flat_hash_map.h"

#include "core/base/status.h"

namespace tokenfeed {

absl::StatusOr<Lexicon> Lexicon::Create(Vocabulary model, uint32_t model_size,
                                        std::span<const AddedToken> added) {
  Lexicon lexicon;
  lexicon.model_ = std::move(model);
  lexicon.size_ = model_size;
  TokenId next_id = model_size;
  absl::flat_hash_map<TokenId, size_t> index_of;
  for (AddedToken token : added) {
    if (token.content.empty()) continue;
    const std::optional<TokenId> known = lexicon.Find(token.content);
    if (!known) ++lexicon.size_;
    if (!token.id) token.id = known ? *known : next_id++;
    const TokenId id = *token.id;
    TF_RETURN_IF_ERROR(lexicon.added_texts_.Add(token.content, id));

    // A token that is listed again takes its later flags, but stays special.
    token.special = token.special || (known && lexicon.IsSpecial(id));
    lexicon.special_.resize(lexicon.id_limit());
    lexicon.special_[id] = token.special;
    const auto [entry, is_new] = index_of.try_emplace(id, lexicon.added_.size());
    if (is_new) lexicon.added_.emplace_back();
    lexicon.added_[entry->second] = std::move(token);
  }
  return lexicon;
}

}  // namespace tokenfeed
