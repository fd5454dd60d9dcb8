#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "core/formats/tokenizer_files.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// What tokenizer_config.json, special_tokens_map.json and added_tokens.json add to a format that
// does not describe a whole tokenizer. A field is named as its key, and is unset if no file has it.
struct Settings {
  static absl::StatusOr<Settings> Read(TokenizerFiles& files);

  // The spelling given for a key such as "cls_token", or else `customary`.
  std::string Token(const std::string& key, std::string_view customary = "") const;

  std::optional<bool> add_bos_token;
  std::optional<bool> add_eos_token;
  std::optional<bool> add_prefix_space;
  std::optional<bool> do_basic_tokenize;
  std::optional<bool> do_lower_case;
  std::optional<bool> strip_accents;
  std::optional<bool> tokenize_chinese_chars;
  std::optional<std::string> word_tokenizer_type;

  std::map<std::string, std::string> named_tokens;
  std::vector<std::string> special_tokens;  // The named ones and the additional ones.
  std::vector<AddedToken> added_tokens;     // Each has its id.
};

// Adds tokens that have ids to `spec`. One that contradicts the vocabulary gets a warning instead.
void AddTokens(const std::vector<AddedToken>& tokens, TokenizerSpec& spec);

// Makes special tokens of those `spellings` that are tokens of `spec`.
void MakeSpecial(const std::vector<std::string>& spellings, TokenizerSpec& spec);

// The token with this spelling, added or in the vocabulary, for a template to insert.
std::optional<post_processor_spec::SpecialToken> FindToken(const std::string& spelling,
                                                           const TokenizerSpec& spec);

// Adds the template that add_bos_token and add_eos_token ask for, if they do.
absl::Status AddEnclosingTokens(const Settings& settings, TokenizerSpec& spec);

}  // namespace tokenfeed
