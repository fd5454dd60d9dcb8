#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"

#include "core/tokenizer/decoders/step.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// A tokenizer's list of decoders, compiled. Each token goes through `maps`, and then through
// `steps`.
struct DecodeChain {
  // With no list, tokens are joined with spaces.
  static absl::StatusOr<DecodeChain> Compile(const std::optional<std::vector<DecoderSpec>>& specs);

  // The leading steps that change each token without regard to the others. The Decoder applies them
  // to the whole vocabulary at load.
  std::vector<TokenMap> maps;
  std::vector<std::unique_ptr<const DecodeStep>> steps;
  // Whether a skipped special token is passed to `steps` as an empty token, rather than left out.
  bool shows_gaps = false;
};

}  // namespace tokenfeed
