// Makes a tokenizer's fingerprint change exactly when applying its settings changes its tokens.
//
// Users' saved checkpoints hold fingerprints of the plain reading of the files, which ignores the
// tokenizer class of transformers and any settings beside a tokenizer.json. So a reader first
// builds the plain TokenizerSpec, and then applies the class and the settings, which is called
// correcting it. The fingerprint differs from the plain one only if that changes the tokens.

#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

#include "core/formats/family.h"
#include "core/formats/settings.h"
#include "core/formats/tokenizer_files.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// Calls `correct`, and marks `files` as corrected if `spec` then gives other ids or type ids. It
// sees changes to the added tokens and the frames, to which stages there are, and to the options
// that settings can give a stage. It does not look at the model.
absl::Status Correct(TokenizerFiles& files, TokenizerSpec& spec,
                     absl::FunctionRef<absl::Status()> correct);

// Puts a pipeline around the vocabulary in `spec`: that of `settings.family` as a correction of the
// plain one, or the plain one if there is no family. An error names the main file.
absl::Status AddPipeline(TokenizerFiles& files, const Settings& settings,
                         absl::Status (&add_plain)(const Settings&, TokenizerSpec&),
                         absl::Status (&add_family)(const Settings&, const Family&, TokenizerSpec&),
                         TokenizerSpec& spec);

// Sets each role (pad, bos, eos, unk, mask) to the token that transformers would use, if `spec` has
// that token. Marks `files` as corrected if rows are then padded or ended with another token.
void CorrectRoles(TokenizerFiles& files, const Settings& settings, TokenizerSpec& spec);

}  // namespace tokenfeed
