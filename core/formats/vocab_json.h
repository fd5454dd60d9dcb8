#pragma once

#include <filesystem>

#include "absl/status/status.h"

#include "core/formats/settings.h"
#include "core/formats/tokenizer_files.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// Reads NAMEvocab.json and the NAMEmerges.txt beside it into an empty `spec`, with the pipeline of
// `settings.family` around them, or else GPT-2's. A family of single characters has no merges.
absl::Status ReadVocabJson(TokenizerFiles& files, const Settings& settings, TokenizerSpec& spec);

// Adds the tokens of a vocab.json, which is an object of their ids, to `vocabulary`.
absl::Status ReadIds(TokenizerFiles& files, const std::filesystem::path& path,
                     Vocabulary& vocabulary);

}  // namespace tokenfeed
