#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "core/text/layered_text.h"
#include "core/tokenizer/added_token_matcher.h"
#include "core/tokenizer/lexicon.h"
#include "core/tokenizer/normalizers/normalizer.h"
#include "core/tokenizer/offset_trimmer.h"
#include "core/tokenizer/pre_tokenizers/pre_tokenizer.h"
#include "core/tokenizer/spelled_model.h"

namespace tokenfeed {

// The stages that turn text into tokens, in their order. Immutable and thread-safe; a TextEncoder
// runs them.
struct Pipeline {
  // `lexicon` must outlive the pipeline. The vocabulary and added tokens of `spec` are not read.
  static absl::StatusOr<std::unique_ptr<const Pipeline>> Compile(const TokenizerSpec& spec,
                                                                 const Lexicon& lexicon);

  const Lexicon& lexicon;
  AddedTokenMatcher raw_tokens;
  Normalizers normalizers;
  AddedTokenMatcher normalized_tokens;
  std::vector<PreTokenizerStep> steps;
  // Splits words into fragments, for the cache. Fragments keep their word's id. May be null.
  std::shared_ptr<const Fragmenter> fragmenter;
  SpelledModel model;
  OffsetTrimmer trimmer;

  // What all the stages together do at a seam.
  AtSeam at_seam;
  // Whether a step needs to know where in the original text a word came from (as
  // Respelling::Kind::kFirstPrefix does), so that alignments are kept even without offsets.
  bool needs_sources;
  // Whether what a text starts with can shift the offsets of all its tokens. If so, the text may be
  // cut at seams only when offsets are not wanted.
  bool shifts_offsets;
};

// The longest text, before or after any rewriting: positions have 31 bits.
inline constexpr size_t kMaxTextBytes = size_t{1} << 30;

absl::Status CheckTextSize(std::string_view text);

// Applies `normalizers` to `text`, which follows a seam if `continues`.
absl::Status Normalize(const Normalizers& normalizers, bool continues, LayeredText& text);

// The first seam at or after `from`, or the size of `text`, which may be any bytes.
size_t NextSeam(std::string_view text, size_t from);

}  // namespace tokenfeed
