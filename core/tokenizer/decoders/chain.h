#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"

#include "core/tokenizer/decoders/step.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// What a list of decoders comes to.
struct DecodeChain {
  // With no list, tokens are joined with spaces.
  static absl::StatusOr<DecodeChain> Compile(const std::optional<std::vector<DecoderSpec>>& specs);

  // The first steps, as long as they treat each token alone. So they can be done at load.
  std::vector<TokenMap> maps;
  std::vector<std::unique_ptr<const DecodeStep>> steps;
  // Whether a special token that is skipped reaches the steps, as an empty one.
  bool shows_gaps = false;
};

}  // namespace tokenfeed
