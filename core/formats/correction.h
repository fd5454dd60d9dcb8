// Keeping fingerprints true to the tokens.
//
// Checkpoints hold fingerprints from releases that knew no classes and took no settings beside a
// tokenizer.json. So a reader first builds the plain description that those releases built, and
// then corrects it. Only if that changes the tokens does the fingerprint change too.

#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

#include "core/formats/family.h"
#include "core/formats/settings.h"
#include "core/formats/tokenizer_files.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// Calls `correct`, and marks `files` as corrected if `spec` then gives other ids or type ids. It
// sees changes to the added tokens and the templates, to which stages there are, and to the options
// that settings can give a stage. It does not look at the model.
absl::Status Correct(TokenizerFiles& files, TokenizerSpec& spec,
                     absl::FunctionRef<absl::Status()> correct);

// Puts a pipeline around the vocabulary in `spec`: that of `settings.family` as a correction of the
// plain one, or the plain one if there is no family. An error names the main file.
absl::Status AddPipeline(TokenizerFiles& files, const Settings& settings,
                         absl::Status (&add_plain)(const Settings&, TokenizerSpec&),
                         absl::Status (&add_family)(const Settings&, const Family&, TokenizerSpec&),
                         TokenizerSpec& spec);

// Gives the roles to the tokens that transformers has for them, where it has any. Marks `files` as
// corrected if rows are then padded or ended with another token.
void CorrectRoles(TokenizerFiles& files, const Settings& settings, TokenizerSpec& spec);

}  // namespace tokenfeed
