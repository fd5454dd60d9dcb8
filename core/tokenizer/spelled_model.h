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

// The texts of the few tokens that do not read as the vocabulary has them.
struct OwnTexts {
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

// All that lies behind the word cache: the pre-tokenizer's last respellings, then the model.
// Immutable and thread-safe.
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

  // What a word may need beyond its usual pieces.
  struct SplitOptions {
    // If set, its special tokens are not to come out, but for the unknown one.
    const Lexicon* forbidden = nullptr;
    // If set, takes the texts of unknown tokens, numbering the word's pieces from `first_index`.
    OwnTexts* texts = nullptr;
    uint32_t first_index = 0;
  };

  SpelledModel(std::vector<Respelling> respellings, std::unique_ptr<const Model> model);

  // Replaces `pieces` with those of a non-empty word. Their spans cover whole characters of it.
  // INVALID_ARGUMENT for a word that is too long.
  absl::Status Split(std::string_view word, const SplitOptions& options, Scratch& scratch,
                     Buffer<Piece>& pieces) const;

  // Split with default options for many words, which is much faster than one at a time: Start
  // appends to `pieces` for each, and then Finish shortens each word's range of them to its tokens.
  absl::Status Start(std::string_view word, Scratch& scratch, Buffer<Piece>& pieces) const;
  void Finish(std::span<Piece> pieces, std::span<Span> words, Scratch& scratch) const;

  // A word that would be spelled as `token`, if there is one. It need not be valid UTF-8.
  std::optional<std::string> Unspell(std::string_view token) const;

  // One for words as they are before the respellings. May be null.
  std::shared_ptr<const Fragmenter> fragmenter() const {
    return shortcut_ ? shortcut_->fragmenter() : nullptr;
  }

  const Model& model() const { return *model_; }

 private:
  absl::Status Spell(std::string_view word, Scratch& scratch) const;
  absl::Status SplitSpelled(const Lexicon* forbidden, Span range, Scratch& scratch,
                            Buffer<Piece>& pieces) const;

  std::vector<Respelling> respellings_;
  std::unique_ptr<const Model> model_;
  std::unique_ptr<const Shortcut> shortcut_;  // May be null.
};

}  // namespace tokenfeed
