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

// One thread's working memory for models.
struct ModelScratch {
  // For each position in a word, the last piece of the best way to cover the word up to there.
  Buffer<TokenId> last_pieces;
  // The scores of those ways, in a ring of the positions that are still in reach.
  Buffer<double> sums;
  std::string text;
};

// A faster way to do a respelling and then Model::Split. Immutable and thread-safe.
class Shortcut {
 public:
  virtual ~Shortcut() = default;

  // Appends pieces whose spans are whole characters of `word` itself. Returns false, having
  // appended nothing, if the word needs the long way.
  virtual bool Start(std::string_view word, Buffer<Piece>& pieces) const = 0;

  // One for words as they are before the respelling. May be null.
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

  // A fragmenter for whole phrases, or null. It sees a space wherever the model will see `space`.
  virtual std::unique_ptr<const Fragmenter> MakeFragmenter(std::string_view /*space*/) const {
    return nullptr;
  }

  virtual std::optional<TokenId> unknown_id() const = 0;

  // Whether an unknown token's text is that of its source, rather than the vocabulary's.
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
