#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/text/span.h"
#include "core/tokenizer/spec.h"
#include "core/tokenizer/spelled_model.h"

namespace tokenfeed {

// The `trim_offsets` of the ByteLevel and RoBERTa post-processors: a token's offsets lose as many
// characters at each end as its text has spaces there. Immutable and thread-safe.
class OffsetTrimmer {
 public:
  // The position that Trim assumes for every token. kInside: it is not its text's first token in a
  // window. The others: it is, either with no special tokens added (kOpensBare), or with them, in
  // the first or the second text.
  enum class Place { kInside, kOpensBare, kOpensFirstText, kOpensSecondText };

  OffsetTrimmer(std::span<const PostProcessorSpec> post_processors, const Vocabulary& vocabulary);

  bool trims() const { return !passes_.empty(); }

  // Whether the first token of a window is trimmed unlike the others.
  bool spares_opening() const;

  // Trims the byte `spans` of the tokens of `text`, which follows a seam if `continues`.
  void Trim(std::string_view text, bool continues, std::span<const TokenId> ids,
            const TokenTextOverrides& overrides, Place place, std::span<Span> spans) const;

 private:
  // In characters.
  struct Blanks {
    uint32_t leading = 0;
    uint32_t trailing = 0;
  };

  // A post-processor that trims.
  struct Pass {
    bool spares_first_space;
    // Whether an earlier post-processor has put a special token before the first or the second
    // text. If so, this one does not see that text's first token as first.
    bool after_first_prefix;
    bool after_second_prefix;

    bool Opens(Place place) const;
  };

  static Blanks BlanksOf(std::string_view token);

  std::vector<Pass> passes_;
  std::vector<Blanks> blanks_;  // By id.
};

}  // namespace tokenfeed
