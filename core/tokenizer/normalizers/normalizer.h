#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "core/text/rewriter.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// What a seam is made of.
inline constexpr std::string_view kSeamChars = " abcdefghijklmnopqrstuvwxyz";

// One pass of changes to valid UTF-8 text, which stays valid. Immutable and thread-safe.
class Normalizer {
 public:
  virtual ~Normalizer() = default;

  // The text is not empty. `continues` tells that it follows a seam, and so is not the start of
  // what the reference would see.
  virtual absl::Status Apply(Rewriter& text, bool continues) const = 0;

  // Whether the pass may run apart on the two sides of any seam, with the same result and sources.
  // A seam lies before a space that has two ASCII small letters on each side, as in "of| the", and
  // the space and the letter on each side of it must stay. An outer letter may take on a mark.
  virtual bool KeepsSeams() const = 0;

  // Whether the start of a text can shift the sources of all the rest. If so, the pass keeps seams
  // only when sources are not tracked.
  virtual bool ShiftsSources() const { return false; }
};

using Normalizers = std::vector<std::unique_ptr<const Normalizer>>;

// The passes that carry out `specs`, in order. A spec may take several.
absl::StatusOr<Normalizers> CompileNormalizers(std::span<const NormalizerSpec> specs);

}  // namespace tokenfeed
