// Adds the tokens that Settings list or name to a TokenizerSpec that has its vocabulary and model.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/formats/family.h"
#include "core/formats/settings.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// Adds tokens as transformers does: first the listed ones, in the order of their ids, then the
// special ones of `settings` and of `family`, which may be null, and then `further`. A token that
// is not in the vocabulary gets the next free id, with a warning if it was listed with another.
// Only added_tokens_decoder changes the flags of a token that is there already.
void AddConfiguredTokens(const Settings& settings, const Family* family,
                         const std::vector<AddedToken>& further, TokenizerSpec& spec);

// Gives each added token the id that it would get, and merges those that are listed twice.
void NumberAddedTokens(TokenizerSpec& spec);

// T5's <extra_id_0> and those after it, if the family has such tokens.
std::vector<std::string> SentinelsOf(const Settings& settings, const Family& family);

// The next two serve a format whose files name no known class.

// Adds tokens that have ids to `spec`. One that contradicts the vocabulary gets a warning instead.
void AddTokens(const std::vector<AddedToken>& tokens, TokenizerSpec& spec);

// Makes special tokens of those `spellings` that are tokens of `spec`.
void MakeSpecial(const std::vector<std::string>& spellings, TokenizerSpec& spec);

// The token with this spelling, added or in the vocabulary, for a frame to insert.
std::optional<post_processor_spec::SpecialToken> FindToken(const std::string& spelling,
                                                           const TokenizerSpec& spec);

}  // namespace tokenfeed
