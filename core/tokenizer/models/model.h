#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

#include "core/base/buffer.h"
#include "core/tokenizer/models/fragmenter.h"
#include "core/tokenizer/models/merge_table.h"
#include "core/tokenizer/models/piece.h"
#include "core/tokenizer/pre_tokenizers/respelling.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

class TieBreaker;

// One thread's working memory for models.
struct ModelScratch {
  // For Unigram: at each position in a word, the last token of the best split of the word up to
  // there.
  Buffer<TokenId> last_pieces;
  // The scores of those splits, in a ring buffer that keeps only the positions within one token's
  // length of the current one.
  Buffer<double> sums;
  std::string text;
};

// A faster way to do a respelling and then Model::Split. Immutable and thread-safe.
class Shortcut {
 public:
  virtual ~Shortcut() = default;

  // Appends the word's pieces, as Model::Split would after the respelling, or with some merges made
  // already. Their spans are whole characters of `word` itself. Returns false, having appended
  // nothing, if the caller must respell the word and call Model::Split instead.
  virtual bool Start(std::string_view word, Buffer<Piece>& pieces) const = 0;

  // A fragmenter that takes words as they are before the respelling. May be null.
  virtual std::shared_ptr<const Fragmenter> fragmenter() const { return nullptr; }
};

// Splits a word into tokens. Immutable and thread-safe.
class Model {
 public:
  virtual ~Model() = default;

  // Appends the pieces of a non-empty word, to which merges() are still to be applied. Their spans
  // are not empty, but may cut through a character. INVALID_ARGUMENT if the word needs an unknown
  // token that the vocabulary lacks.
  virtual absl::Status Split(std::string_view word, ModelScratch& scratch,
                             Buffer<Piece>& pieces) const = 0;

  // May be null.
  virtual const MergeTable* merges() const { return nullptr; }

  // May return null. The model must outlive the result.
  virtual std::unique_ptr<const Shortcut> MakeShortcut(const Respelling& /*respelling*/) const {
    return nullptr;
  }

  // A fragmenter for words that are whole phrases, or null if the model has none. Its text has
  // plain spaces where the model's will have `space`, such as "▁".
  virtual std::unique_ptr<const Fragmenter> MakeFragmenter(std::string_view /*space*/) const {
    return nullptr;
  }

  // For a model that takes a whole text as one word, with `space` for each of its spaces, and that
  // needs a TieBreaker in the place of a plain fragmenter. Otherwise null.
  virtual std::shared_ptr<const TieBreaker> MakeTieBreaker(std::string_view /*space*/) const {
    return nullptr;
  }

  virtual std::optional<TokenId> unknown_id() const = 0;

  // Whether an unknown token is reported with the text that it covers, rather than as the
  // vocabulary spells it (such as "<unk>").
  virtual bool unknown_shows_source() const { return false; }
};

// `vocabulary` must outlive the model.
absl::StatusOr<std::unique_ptr<const Model>> MakeModel(const model_spec::Bpe& spec,
                                                       const Vocabulary& vocabulary);
absl::StatusOr<std::unique_ptr<const Model>> MakeModel(const model_spec::Unigram& spec,
                                                       const Vocabulary& vocabulary);
absl::StatusOr<std::unique_ptr<const Model>> MakeModel(const model_spec::WordLevel& spec,
                                                       const Vocabulary& vocabulary);
absl::StatusOr<std::unique_ptr<const Model>> MakeModel(const model_spec::WordPiece& spec,
                                                       const Vocabulary& vocabulary);

}  // namespace tokenfeed
