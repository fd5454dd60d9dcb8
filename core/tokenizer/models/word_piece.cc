// The longest token first, again and again. A word that cannot be covered so is unknown as a whole.

#include <utility>
#include <vector>

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/text/trie.h"
#include "core/text/utf8.h"
#include "core/tokenizer/models/fallbacks.h"
#include "core/tokenizer/models/model.h"

namespace tokenfeed {
namespace {

class WordPiece final : public Model {
 public:
  WordPiece(Trie first, Trie later, std::optional<TokenId> unknown_id, uint64_t max_chars)
      : first_(std::move(first)),
        later_(std::move(later)),
        unknown_id_(unknown_id),
        max_chars_(max_chars) {}

  absl::Status Split(std::string_view word, ModelScratch& /*scratch*/,
                     Buffer<Piece>& pieces) const override {
    const size_t before = pieces.size();
    // A character has from one to four bytes, so only some sizes need counting.
    const bool too_long = word.size() > max_chars_ &&
                          (word.size() / 4 > max_chars_ || utf8::CountChars(word) > max_chars_);
    if (!too_long && Cover(word, pieces)) return absl::OkStatus();
    pieces.resize(before);
    return AppendUnknown(unknown_id_, {0, static_cast<uint32_t>(word.size())}, pieces);
  }

  std::optional<TokenId> unknown_id() const override { return unknown_id_; }

 private:
  bool Cover(std::string_view word, Buffer<Piece>& pieces) const {
    for (uint32_t at = 0; at < word.size(); at = pieces.back().span.end) {
      CheckpointNear(pieces.size());
      Piece longest{0, {at, at}};
      (at == 0 ? first_ : later_).ForEachPrefix(word.substr(at), [&](uint32_t size, TokenId id) {
        longest = {id, {at, at + size}};
      });
      if (longest.span.empty()) return false;
      pieces.push_back(longest);
    }
    return true;
  }

  Trie first_;
  Trie later_;  // The tokens that have the prefix, without it.
  std::optional<TokenId> unknown_id_;
  uint64_t max_chars_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<const Model>> MakeModel(const model_spec::WordPiece& spec,
                                                       const Vocabulary& vocabulary) {
  const std::string& prefix = spec.continuing_subword_prefix;
  std::vector<Trie::Entry> all;
  std::vector<Trie::Entry> continuing;
  vocabulary.ForEach([&](std::string_view text, TokenId id) {
    all.emplace_back(text, id);
    if (text.starts_with(prefix)) continuing.emplace_back(text.substr(prefix.size()), id);
  });
  TF_ASSIGN_OR_RETURN(Trie first, Trie::Build(std::move(all)));
  TF_ASSIGN_OR_RETURN(Trie later, Trie::Build(std::move(continuing)));
  return std::make_unique<const WordPiece>(std::move(first), std::move(later),
                                           vocabulary.Find(spec.unk_token),
                                           spec.max_input_chars_per_word);
}

}  // namespace tokenfeed
