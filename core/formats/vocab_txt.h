#pragma once

#include "absl/status/status.h"

#include "core/formats/settings.h"
#include "core/formats/tokenizer_files.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// Reads a vocab.txt, a token to a line, into an empty `spec`, with the pipeline of
// `settings.family` around it, or else BERT's.
absl::Status ReadVocabTxt(TokenizerFiles& files, const Settings& settings, TokenizerSpec& spec);

// BERT's normalizer, as the settings other than do_lower_case have it.
normalizer_spec::Bert BertNormalizerFor(const Settings& settings, bool lowercase);

// Warns that a class lower-cases text by default, though the files suggest a cased model.
void WarnOfLowerCasing(TokenizerSpec& spec);

}  // namespace tokenfeed
