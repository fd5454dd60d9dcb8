#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

#include "core/text/span.h"

namespace tokenfeed {

struct PatternSpec {
  std::string text;
  bool is_regex = false;  // Otherwise `text` stands for itself.
};

// Something to search text for. Immutable and thread-safe.
class Pattern {
 public:
  // A regular expression is in Oniguruma's dialect, with the reference's character classes. One
  // that does not compile is INVALID_ARGUMENT.
  static absl::StatusOr<std::unique_ptr<const Pattern>> Compile(const PatternSpec& spec);

  virtual ~Pattern() = default;

  // Reports the matches in valid UTF-8 `text` from left to right, without overlaps. A match may be
  // empty, but not where the one before it ended. An empty text has none. Fails with
  // INVALID_ARGUMENT if the search needs far more than linear time.
  virtual absl::Status ForEachMatch(std::string_view text,
                                    absl::FunctionRef<void(Span)> on_match) const = 0;

  // Returns true only if no match can be empty, contain the character `ascii`, or depend on text on
  // the other side of such a character. False is always a safe answer.
  virtual bool StopsAt(char /*ascii*/) const { return false; }
};

}  // namespace tokenfeed
