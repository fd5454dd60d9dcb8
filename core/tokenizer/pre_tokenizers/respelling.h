#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/text/rewriter.h"
#include "core/text/span.h"

namespace tokenfeed {

// A change that a pre-tokenizer makes to each word, to write it as the vocabulary does.
struct Respelling {
  enum class Kind {
    // Puts `marker` before a word that starts with neither it nor a space.
    kPrefix,
    // The same, for a word that comes from the first character of the original text.
    kFirstPrefix,
    // Puts `marker` in the place of each space.
    kMarkSpaces,
    // Writes each byte as a character of the byte-level alphabet.
    kBytes,
  };

  Kind kind;
  std::string marker;

  // Rewrites one non-empty word of the text.
  void Apply(Span word, Rewriter& text) const;

  // A word that would be respelled as `spelled`, if there is one.
  std::optional<std::string> Undo(std::string_view spelled) const;
};

}  // namespace tokenfeed
