#pragma once

#include "absl/status/status.h"

#include "core/formats/settings.h"
#include "core/formats/tokenizer_files.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// Reads a SentencePiece unigram or BPE model into an empty `spec`, which then encodes and decodes
// as that library does. Its control pieces become special tokens that no text is matched to.
// With a `settings.family`, the model becomes what that family makes of it instead.
absl::Status ReadSentencePiece(TokenizerFiles& files, const Settings& settings,
                               TokenizerSpec& spec);

}  // namespace tokenfeed
