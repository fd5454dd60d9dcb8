#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "core/tokenizer/spec.h"
#include "core/tokenizer/vocabulary.h"

namespace tokenfeed {

// All of a tokenizer's tokens: the model's, and the added ones, which take precedence. Immutable
// and thread-safe.
class Lexicon {
 public:
  // Added tokens that have no id and are not in `model` are numbered from `model_size` on.
  static absl::StatusOr<Lexicon> Create(Vocabulary model, uint32_t model_size,
                                        std::span<const AddedToken> added);

  const Vocabulary& model() const { return model_; }

  // The added tokens, without duplicates, each with its `id` set.
  std::span<const AddedToken> added() const { return added_; }

  std::optional<std::string_view> TextOf(TokenId id) const {
    const std::optional<std::string_view> text = added_texts_.TextOf(id);
    return text ? text : model_.TextOf(id);
  }

  std::optional<TokenId> Find(std::string_view text) const {
    const std::optional<TokenId> id = added_texts_.Find(text);
    return id ? id : model_.Find(text);
  }

  bool IsSpecial(TokenId id) const { return id < special_.size() && special_[id]; }

  uint32_t size() const { return size_; }
  TokenId id_limit() const { return std::max(model_.id_limit(), added_texts_.id_limit()); }

 private:
  Lexicon() = default;

  Vocabulary model_;
  Vocabulary added_texts_;
  std::vector<AddedToken> added_;
  std::vector<bool> special_;
  uint32_t size_ = 0;
};

}  // namespace tokenfeed
