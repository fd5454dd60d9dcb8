#include "core/formats/settings.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"

#include "core/base/status.h"
#include "core/formats/file_names.h"
#include "core/formats/json_number.h"
#include "core/formats/roles.h"

namespace tokenfeed {
namespace {

void ReadSpecialTokens(const JsonObject& config, Settings& settings) {
  for (const char* key : {"bos_token", "cls_token", "eos_token", "mask_token", "pad_token",
                          "sep_token", "unk_token"}) {
    const std::optional<std::string> spelling = ReadSpelling(config[key]);
    if (spelling && settings.named_tokens.emplace(key, *spelling).second) {
      settings.special_tokens.push_back(*spelling);
    }
  }
  for (const char* key : {"additional_special_tokens", "extra_special_tokens"}) {
    if (config[key].kind() != Json::Kind::kArray) continue;
    config[key].ForEachItem([&](const Json& token) {
      settings.special_tokens.push_back(ReadSpelling(token).value_or(""));
    });
  }
}

// {"50256": {"content": "<|endoftext|>", "special": true, ...}, ...}
void ReadAddedTokens(const JsonObject& tokens, Settings& settings) {
  for (const auto& [key, value] : tokens.members()) {
    const uint64_t id = ParseWholeNumber(key).value_or(kIdLimit);
    if (id >= kIdLimit) value.Fail("the key is not an id below %d", kIdLimit);
    const JsonObject token = value.Object();
    const bool special = token["special"].BoolOr(false);
    settings.added_tokens.push_back({.content = token["content"].String(),
                                     .single_word = token["single_word"].BoolOr(false),
                                     .lstrip = token["lstrip"].BoolOr(false),
                                     .rstrip = token["rstrip"].BoolOr(false),
                                     .normalized = token["normalized"].BoolOr(!special),
                                     .special = special,
                                     .id = id});
  }
}

void ReadConfig(const JsonObject& config, Settings& settings) {
  const auto flag = [&](std::string_view key) {
    return config.Has({key}) ? std::optional(config[key].Bool()) : std::nullopt;
  };
  settings.add_bos_token = flag("add_bos_token");
  settings.add_eos_token = flag("add_eos_token");
  settings.add_prefix_space = flag("add_prefix_space");
  settings.do_basic_tokenize = flag("do_basic_tokenize");
  settings.do_lower_case = flag("do_lower_case");
  settings.strip_accents = flag("strip_accents");
  settings.tokenize_chinese_chars = flag("tokenize_chinese_chars");
  if (const Json type = config["word_tokenizer_type"]; type.is_set()) {
    settings.word_tokenizer_type = type.String();
  }
  ReadSpecialTokens(config, settings);
  if (const Json tokens = config["added_tokens_decoder"]; tokens.is_set()) {
    ReadAddedTokens(tokens.Object(), settings);
  }
}

// {"<tag>": 30522, ...}: the older way, which does not say which tokens are special.
void ReadAddedTokenIds(const JsonObject& ids, Settings& settings) {
  const absl::flat_hash_set<std::string> specials(settings.special_tokens.begin(),
                                                  settings.special_tokens.end());
  for (const auto& [content, id] : ids.members()) {
    const bool special = specials.contains(content);
    settings.added_tokens.push_back({.content = content,
                                     .normalized = !special,
                                     .special = special,
                                     .id = id.Uint(kIdLimit - 1)});
  }
}

}  // namespace

absl::StatusOr<Settings> Settings::Read(TokenizerFiles& files) {
  Settings settings;
  const auto read = [&](std::string_view name, void (&reader)(const JsonObject&, Settings&)) {
    return files.ReadJsonIfPresent(name, [&](const JsonObject& root) { reader(root, settings); });
  };
  TF_RETURN_IF_ERROR(read(file_name::kTokenizerConfig, ReadConfig));
  TF_RETURN_IF_ERROR(read(file_name::kSpecialTokensMap, ReadSpecialTokens));
  if (settings.added_tokens.empty()) {
    TF_RETURN_IF_ERROR(read(file_name::kAddedTokens, ReadAddedTokenIds));
  }
  return settings;
}

std::string Settings::Token(const std::string& key, std::string_view customary) const {
  const auto named = named_tokens.find(key);
  return named == named_tokens.end() ? std::string(customary) : named->second;
}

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
      "model "
      "may number its tokens otherwise, which only its tokenizer.json can tell",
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

absl::Status AddEnclosingTokens(const Settings& settings, TokenizerSpec& spec) {
  using Kind = TemplateItem::Kind;
  post_processor_spec::Template layout;
  const auto enclose = [&](std::optional<bool> wanted, const std::string& key,
                           const std::optional<std::string>& own) {
    if (wanted != true) return absl::OkStatus();
    const auto token = FindToken(settings.Token(key, own.value_or("")), spec);
    if (!token) return InvalidArgument("add_%s is set, but there is no %s", key, key);
    layout.single.push_back({Kind::kSpecial, 0, token->id, token->token});
    return absl::OkStatus();
  };
  TF_RETURN_IF_ERROR(enclose(settings.add_bos_token, "bos_token", spec.roles.bos));
  layout.single.push_back({Kind::kFirst});
  TF_RETURN_IF_ERROR(enclose(settings.add_eos_token, "eos_token", spec.roles.eos));
  if (layout.single.size() == 1) return absl::OkStatus();

  layout.pair = layout.single;
  for (TemplateItem item : layout.single) {
    if (item.kind == Kind::kFirst) item.kind = Kind::kSecond;
    item.type_id = 1;
    layout.pair.push_back(std::move(item));
  }
  spec.post_processors.emplace_back(std::move(layout));
  return absl::OkStatus();
}

}  // namespace tokenfeed
