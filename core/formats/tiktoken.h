#pragma once

#include <string_view>

#include "absl/status/status.h"

#include "core/formats/tokenizer_files.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// Reads tiktoken's ranks, a token in Base64 and its id to a line, into an empty `spec`. They hold
// no pattern and no special tokens. Those of cl100k_base and o200k_base are known by the ranks'
// digest. A file named as the ranks plus ".json" gives or replaces either:
//
//   {"pattern": "\\S+|\\s+", "special_tokens": {"<|end|>": 1000}}
absl::Status ReadTiktoken(TokenizerFiles& files, TokenizerSpec& spec);

// Gives `spec`, whose ids are its tokens' ranks, tiktoken's model. That takes a word that is a
// token whole, and otherwise joins the two parts that spell the token of the lowest rank.
absl::Status AddTiktokenModel(TokenizerSpec& spec);

// Makes `spec` split text by a pattern in tiktoken's dialect, and spell and decode it as bytes.
absl::Status AddTiktokenStages(std::string_view pattern, TokenizerSpec& spec);

}  // namespace tokenfeed
