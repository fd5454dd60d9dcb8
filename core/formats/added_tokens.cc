#include "core/formats/added_tokens.h"

#include <algorithm>
#include <iterator>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"

#include "core/base/status.h"

namespace tokenfeed {
namespace {

auto FlagsOf(const AddedToken& token) {
  return std::tie(token.single_word, token.lstrip, token.rstrip, token.normalized, token.special);
}

// The added tokens of a description, each with the id that `tokenizers` gives it.
class TokenList {
 public:
  explicit TokenList(TokenizerSpec& spec) : spec_(spec) {
    const auto* unigram = std::get_if<model_spec::Unigram>(&spec.model);
    next_id_ = unigram != nullptr ? unigram->scores.size() : spec.vocabulary.size();
    for (AddedToken& token : std::exchange(spec.added_tokens, {})) {
      Put(std::move(token));
    }
  }

  const AddedToken* Find(const std::string& content) const {
    const auto index = index_of_.find(content);
    return index == index_of_.end() ? nullptr : &spec_.added_tokens[index->second];
  }

  // Adds a token, or gives its flags to the one that is there, which stays special if it was.
  // Returns its id, or 0 for a token without content, which is left out.
  TokenId Put(AddedToken token) {
    if (token.content.empty()) return 0;
    const auto [index, is_new] = index_of_.emplace(token.content, spec_.added_tokens.size());
    if (is_new) {
      const std::optional<TokenId> known = spec_.vocabulary.Find(token.content);
      // A token that already has an id outside the vocabulary still advances the count.
      if (token.id && !known) ++next_id_;
      if (!token.id) token.id = known;
      if (!token.id) token.id = next_id_++;
      return *spec_.added_tokens.emplace_back(std::move(token)).id;
    }
    AddedToken& old = spec_.added_tokens[index->second];
    token.id = old.id;
    token.special |= old.special;
    old = std::move(token);
    return *old.id;
  }

 private:
  TokenizerSpec& spec_;
  absl::flat_hash_map<std::string, size_t> index_of_;
  TokenId next_id_ = 0;
};

std::vector<AddedToken> SpecialTokensOf(const Settings& settings, const Family* family) {
  std::vector<AddedToken> tokens;
  tokens.reserve(kTokenKeys.size());
  for (const char* key : kTokenKeys) tokens.push_back(settings.NamedToken(key, family));
  tokens.insert(tokens.end(), settings.extra_tokens.begin(), settings.extra_tokens.end());
  if (family == nullptr) return tokens;
  std::vector<std::string> own = SentinelsOf(settings, *family);
  if (settings.extra_tokens.empty()) {
    std::ranges::move(ItemsOf(family->extra_tokens), std::back_inserter(own));
  }
  for (std::string& content : own) {
    tokens.push_back({.content = std::move(content), .special = true});
  }
  return tokens;
}

void AddListedTokens(const Settings& settings, const std::vector<AddedToken>& specials,
                     TokenList& list, std::vector<std::string>& warnings) {
  absl::flat_hash_set<std::string_view> special_contents;
  for (const AddedToken& token : specials) special_contents.insert(token.content);
  bool warned = false;
  for (AddedToken token : settings.added_tokens) {
    const AddedToken* present = list.Find(token.content);
    // added_tokens.json has no flags to give.
    if (present != nullptr &&
        (!settings.has_added_tokens_decoder || FlagsOf(*present) == FlagsOf(token))) {
      continue;
    }
    const TokenId listed_id = *std::exchange(token.id, std::nullopt);
    token.special |= special_contents.contains(token.content);
    const TokenId id = list.Put(token);
    if (id == listed_id || token.content.empty() || std::exchange(warned, true)) continue;
    warnings.push_back(absl::StrFormat(
        "the added token %s is listed with id %d but gets id %d, as in transformers: the files "
        "may be of different models",
        Quoted(token.content), listed_id, id));
  }
}

}  // namespace

std::vector<std::string> SentinelsOf(const Settings& settings, const Family& family) {
  std::vector<std::string> sentinels;
  const size_t count = family.extra_ids == 0 ? 0 : settings.extra_ids.value_or(family.extra_ids);
  sentinels.reserve(count);
  for (size_t i = 0; i < count; ++i) sentinels.push_back(absl::StrFormat("<extra_id_%d>", i));
  return sentinels;
}

void AddConfiguredTokens(const Settings& settings, const Family* family,
                         const std::vector<AddedToken>& further, TokenizerSpec& spec) {
  TokenList list(spec);
  std::vector<AddedToken> tokens = SpecialTokensOf(settings, family);
  AddListedTokens(settings, tokens, list, spec.warnings);
  tokens.insert(tokens.end(), further.begin(), further.end());
  for (AddedToken& token : tokens) {
    if (list.Find(token.content) == nullptr) list.Put(std::move(token));
  }
  if (settings.split_special_tokens != true) return;
  for (AddedToken& token : spec.added_tokens) token.matched &= !token.special;
}

void NumberAddedTokens(TokenizerSpec& spec) { const TokenList numbered(spec); }

void AddTokens(const std::vector<AddedToken>& tokens, TokenizerSpec& spec) {
  std::vector<const AddedToken*> contradicting;
  for (const AddedToken& token : tokens) {
    if (spec.vocabulary.Find(token.content).value_or(*token.id) == token.id &&
        spec.vocabulary.TextOf(*token.id).value_or(token.content) == token.content) {
      spec.added_tokens.push_back(token);
    } else {
      contradicting.push_back(&token);
    }
  }
  if (contradicting.empty()) return;
  spec.warnings.push_back(absl::StrFormat(
      "%d added tokens, such as %s with id %d, contradict the vocabulary and are ignored: the "
      "model may number its tokens otherwise, which only its tokenizer.json can tell",
      contradicting.size(), Quoted(contradicting[0]->content), *contradicting[0]->id));
}

void MakeSpecial(const std::vector<std::string>& spellings, TokenizerSpec& spec) {
  absl::flat_hash_set<std::string_view> pending(spellings.begin(), spellings.end());
  for (AddedToken& token : spec.added_tokens) {
    if (pending.erase(token.content) > 0) token.special = true;
  }
  for (const std::string& spelling : spellings) {
    const std::optional<TokenId> id = spec.vocabulary.Find(spelling);
    if (id && pending.erase(spelling) > 0) {
      spec.added_tokens.push_back({.content = spelling, .special = true, .id = id});
    }
  }
}

std::optional<post_processor_spec::SpecialToken> FindToken(const std::string& spelling,
                                                           const TokenizerSpec& spec) {
  const auto added = std::ranges::find(spec.added_tokens, spelling, &AddedToken::content);
  const std::optional<TokenId> id =
      added == spec.added_tokens.end() ? spec.vocabulary.Find(spelling) : added->id;
  if (!id || spelling.empty()) return std::nullopt;
  return post_processor_spec::SpecialToken{spelling, *id};
}

}  // namespace tokenfeed
