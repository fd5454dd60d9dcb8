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
  OffsetTrimmer(std::span<const PostProcessorSpec> post_processors, const Vocabulary& vocabulary);

  bool trims() const { return !spares_first_space_.empty(); }

  // Whether the first token of a window is trimmed unlike the others.
  bool spares_opening() const;

  // Trims the byte `spans` of the tokens of `text`, all as if they opened a window if `opening`.
  // `continues` tells that the text follows a seam.
  void Trim(std::string_view text, bool continues, std::span<const TokenId> ids,
            const OwnTexts& own_texts, bool opening, std::span<Span> spans) const;

 private:
  // In characters.
  struct Blanks {
    uint32_t leading = 0;
    uint32_t trailing = 0;
  };

  static Blanks BlanksOf(std::string_view token);

  std::vector<bool> spares_first_space_;  // For each post-processor that trims.
  std::vector<Blanks> blanks_;            // By id.
};

}  // namespace tokenfeed
