// A SentencePiece model as transformers converts it, which is not quite how its library reads it.

#pragma once

#include "absl/status/status.h"

#include "core/formats/sentencepiece_proto.h"
#include "core/formats/settings.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// Fills an empty `spec` with the tokenizer.json that `settings.family` makes of a model whose
// pieces are sound. It numbers them in the family's way, and matches control pieces in a text.
absl::Status ConvertAsFamily(const SentencePieceProto& proto, const Settings& settings,
                             TokenizerSpec& spec);

// Replaces the normalizers, pre-tokenizers and decoders of `spec` with Llama's. With `legacy`, the
// prefix space goes before the text after each added token too.
void SetLlamaStages(bool add_prefix_space, bool legacy, TokenizerSpec& spec);

}  // namespace tokenfeed
