#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "core/text/rewriter.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// The characters that can lie around a seam; see KeepsSeams.
inline constexpr std::string_view kSeamChars = " abcdefghijklmnopqrstuvwxyz";

// One pass of changes to valid UTF-8 text, which stays valid. Immutable and thread-safe.
class Normalizer {
 public:
  virtual ~Normalizer() = default;

  // The text is not empty. `continues` tells that it follows a seam, and so is not the start of
  // what the reference would see.
  virtual absl::Status Apply(Rewriter& text, bool continues) const = 0;

  // Whether the pass gives the same text and sources when it is run separately on the two sides of
  // any seam. A seam lies before a space that has two ASCII small letters on each side, as in "of|
  // the". The pass must also leave that space and the letter on each side of it ("f t") unchanged,
  // for the stages that follow. An outer letter may combine with a mark.
  virtual bool KeepsSeams() const = 0;

  // Whether the start of a text can shift the sources of all the rest. If so, the pass keeps seams
  // only when sources are not tracked.
  virtual bool ShiftsSources() const { return false; }
};

using Normalizers = std::vector<std::unique_ptr<const Normalizer>>;

// The passes that carry out `specs`, in order. A spec may take several.
absl::StatusOr<Normalizers> CompileNormalizers(std::span<const NormalizerSpec> specs);

}  // namespace tokenfeed
