#pragma once

#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"

#include "core/tokenizer/pre_tokenizers/respelling.h"
#include "core/tokenizer/pre_tokenizers/splitter.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// Every pre-tokenizer is a series of these two kinds of step, each applied to all words so far.
using PreTokenizerStep = std::variant<std::unique_ptr<const Splitter>, Respelling>;

// The steps that carry out `specs`. Respellings come as late as they can, since those at the end
// need only be done for words that miss the cache.
absl::StatusOr<std::vector<PreTokenizerStep>> CompilePreTokenizers(
    std::span<const PreTokenizerSpec> specs);

}  // namespace tokenfeed
