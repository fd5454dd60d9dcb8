#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

#include "core/base/buffer.h"
#include "core/text/span.h"
#include "core/tokenizer/pre_tokenizers/splitter.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// A token and the bytes of its word that it covers.
struct Piece {
  TokenId id;
  Span span;

  friend bool operator==(Piece, Piece) = default;
};

// One thread's working memory for models.
struct ModelScratch {
  // A piece's neighbours during merging, and what it would make with the next.
  struct Link {
    uint32_t previous;
    uint32_t next;
    TokenId merged;
  };
  // The best way to cover a word up to some position, by its last piece.
  struct Path {
    double score;
    uint32_t start;
    TokenId id;
  };

  Buffer<Link> links;
  Buffer<uint64_t> ranks;
  Buffer<Path> paths;
  std::string text;
};

// Splits a word into tokens. Immutable and thread-safe.
class Model {
 public:
  virtual ~Model() = default;

  // Appends the pieces of a non-empty word. Their spans are not empty, but may cut through a
  // character. INVALID_ARGUMENT if the word needs an unknown token that the vocabulary lacks.
  virtual absl::Status Split(std::string_view word, ModelScratch& scratch,
                             Buffer<Piece>& pieces) const = 0;

  // A shortcut for Split of `word` respelled in the byte-level alphabet, with spans of `word`
  // itself. Returns false, having appended nothing, if it does not apply.
  virtual bool SplitBytes(std::string_view /*word*/, ModelScratch& /*scratch*/,
                          Buffer<Piece>& /*pieces*/) const {
    return false;
  }

  // A splitter that cuts words only where that cannot change their tokens, or null. It sees a space
  // wherever the model will see `space`.
  virtual std::unique_ptr<const Splitter> MakeCutter(std::string_view /*space*/) const {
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
