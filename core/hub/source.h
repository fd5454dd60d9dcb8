#pragma once

#include <filesystem>
#include <string_view>

#include "absl/status/statusor.h"

#include "core/hub/options.h"

namespace tokenfeed {

// The file or folder to give LoadTokenizer for what a user wrote: a path, or the name of a model on
// the Hugging Face Hub with an optional "/subfolder" and "@revision". A path that exists wins. For
// a model, the tokenizer's files are brought into the Hub's standard cache, which serves alone when
// the Hub cannot be reached. Blocks while it downloads or waits to retry.
//
// Fails with NOT_FOUND for a missing path, model, revision or tokenizer, UNAUTHENTICATED for a bad
// token, PERMISSION_DENIED for a gated model, and UNAVAILABLE if neither Hub nor cache can serve.
absl::StatusOr<std::filesystem::path> ResolveSource(std::string_view source,
                                                    const hub::Options& options);

}  // namespace tokenfeed
