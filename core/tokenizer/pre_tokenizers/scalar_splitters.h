// The splitters that have no vector form.

#pragma once

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"

#include "core/tokenizer/pre_tokenizers/splitter.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// Splits at the matches of any pattern.
absl::StatusOr<std::unique_ptr<const Splitter>> MakePatternSplitter(
    const pre_tokenizer_spec::Split& spec);

// Cuts after every `length` characters. INVALID_ARGUMENT if that is 0.
absl::StatusOr<std::unique_ptr<const Splitter>> MakeFixedLengthSplitter(uint64_t length);

// Cuts where the script changes, and drops what comes before the first character of any script.
std::unique_ptr<const Splitter> MakeScriptSplitter();

}  // namespace tokenfeed
