#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

#include "core/base/string_list.h"
#include "core/text/layered_text.h"
#include "core/tokenizer/lexicon.h"
#include "core/tokenizer/models/merger.h"
#include "core/tokenizer/models/model.h"
#include "core/tokenizer/pre_tokenizers/respelling.h"

namespace tokenfeed {

// The texts of tokens that are to be reported as they were found rather than as the vocabulary
// spells them: added tokens, with any white space that they stripped, and Unigram's unknown tokens.
// texts[i] belongs to the token at position indices[i].
struct TokenTextOverrides {
  Buffer<uint32_t> indices;  // Ascending.
  StringList texts;

  void Add(uint32_t index, std::string_view text) {
    indices.push_back(index);
    texts.push_back(text);
  }

  void clear() {
    indices.clear();
    texts.clear();
  }
};

// Tokenizes the words that miss the word cache: applies the pre-tokenizer's last respellings, and
// then the model. Immutable and thread-safe.
class SpelledModel {
 public:
  // Splitting a word takes up to about 40 bytes of memory for each of its bytes.
  static constexpr size_t kMaxWordBytes = size_t{16} << 20;

  struct Scratch {
    LayeredText spelled;
    Buffer<Span> spans;
    ModelScratch model;
    Merger merger;
  };

  // Options for the words whose tokens cannot simply be taken from the cache.
  struct SplitOptions {
    // If set, no special token of this lexicon is produced, except the unknown token. Text that
    // would give one is split further.
    const Lexicon* forbidden = nullptr;
    // If set, receives the respelled text of each unknown token, under the index `first_index` plus
    // the token's position in the word.
    TokenTextOverrides* overrides = nullptr;
    uint32_t first_index = 0;
  };

  // `takes_whole_texts` tells that no pre-tokenizer step comes before the respellings.
  SpelledModel(std::vector<Respelling> respellings, std::unique_ptr<const Model> model,
               bool takes_whole_texts = false);

  // Replaces `pieces` with those of a non-empty word. Their spans cover whole characters of it.
  // INVALID_ARGUMENT for a word that is too long.
  absl::Status Split(std::string_view word, const SplitOptions& options, Scratch& scratch,
                     Buffer<Piece>& pieces) const;

  // Start and Finish do what Split does with default options, but for many words at once, which is
  // much faster. Call Start for each word, and note the range of `pieces` that it appends. Then
  // pass those ranges to Finish as `words`. It applies any merges in place, and shortens each range
  // to that word's final tokens.
  absl::Status Start(std::string_view word, Scratch& scratch, Buffer<Piece>& pieces) const;
  void Finish(std::span<Piece> pieces, std::span<Span> words, Scratch& scratch) const;

  // A word that would be spelled as `token`, if there is one. It need not be valid UTF-8.
  std::optional<std::string> Unspell(std::string_view token) const;

  // A fragmenter that takes words as they are before the respellings. May be null.
  std::shared_ptr<const Fragmenter> fragmenter() const;

  // If this is not null, Start takes its fragments and only proposes their tokens.
  const TieBreaker* tie_breaker() const { return tie_breaker_.get(); }

  const Model& model() const { return *model_; }

 private:
  absl::Status Spell(std::string_view word, Scratch& scratch) const;
  absl::Status SplitSpelled(const Lexicon* forbidden, Span range, Scratch& scratch,
                            Buffer<Piece>& pieces) const;

  std::vector<Respelling> respellings_;
  std::unique_ptr<const Model> model_;
  std::unique_ptr<const Shortcut> shortcut_;  // May be null.
  std::shared_ptr<const TieBreaker> tie_breaker_;
};

}  // namespace tokenfeed
