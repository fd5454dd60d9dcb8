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

// A string, or an object with the content and flags.
AddedToken ReadToken(const Json& json, bool always_special) {
  if (json.kind() != Json::Kind::kObject) {
    return {.content = ReadSpelling(json).value_or(""), .special = always_special};
  }
  const JsonObject token = json.Object();
  const bool special = always_special || token["special"].BoolOr(false);
  return {.content = token["content"].String(),
          .single_word = token["single_word"].BoolOr(false),
          .lstrip = token["lstrip"].BoolOr(false),
          .rstrip = token["rstrip"].BoolOr(false),
          .normalized = token["normalized"].BoolOr(!special),
          .special = special};
}

void ReadNamedToken(const std::string& key, const Json& json, bool heeded, Settings& settings) {
  if (json.kind() == Json::Kind::kMissing) return;
  const AddedToken token = ReadToken(json, /*always_special=*/true);
  if (heeded) {
    settings.named_tokens[key] = token;
    std::erase(settings.keys_without_flags, key);
    if (json.kind() == Json::Kind::kString) settings.keys_without_flags.push_back(key);
  }
  if (!json.is_set()) return;
  const auto [entry, is_new] = settings.spellings.emplace(key, token.content);
  if (!is_new && (!heeded || entry->second == token.content)) return;
  settings.has_overridden_token |= !is_new;
  entry->second = token.content;
  settings.special_tokens.push_back(token.content);
}

void ReadSpecialTokens(const JsonObject& config, bool heeded, Settings& settings) {
  for (const char* key : kTokenKeys) ReadNamedToken(key, config[key], heeded, settings);
  if (const Json own = config["extra_special_tokens"];
      heeded && own.kind() == Json::Kind::kObject) {
    const JsonObject named = own.Object();
    for (const auto& [key, token] : named.members()) {
      settings.extra_tokens.push_back(ReadToken(token, /*always_special=*/true));
    }
  }
  for (const char* key : {"additional_special_tokens", "extra_special_tokens"}) {
    if (config[key].kind() != Json::Kind::kArray) continue;
    config[key].ForEachItem([&](const Json& item) {
      AddedToken token = ReadToken(item, /*always_special=*/true);
      settings.special_tokens.push_back(token.content);
      if (heeded) settings.extra_tokens.push_back(std::move(token));
    });
  }
}

void ReadTokenMap(const JsonObject& map, Settings& settings) {
  ReadSpecialTokens(map, /*heeded=*/!settings.has_added_tokens_decoder, settings);
}

// {"50256": {"content": "<|endoftext|>", "special": true, ...}, ...}
void ReadAddedTokens(const JsonObject& tokens, Settings& settings) {
  for (const auto& [key, value] : tokens.members()) {
    const uint64_t id = ParseWholeNumber(key).value_or(kIdLimit);
    if (id >= kIdLimit) value.Fail("the key is not an id below %d", kIdLimit);
    settings.added_tokens.push_back(ReadToken(value, /*always_special=*/false));
    settings.added_tokens.back().id = id;
  }
}

// Classes that are not ours may give these keys values of other kinds.
std::optional<std::string> TextOrNothing(const Json& json) {
  return json.kind() == Json::Kind::kString ? std::optional(json.String()) : std::nullopt;
}

std::optional<uint32_t> CountOrNothing(const Json& json) {
  constexpr uint32_t kMaxCount = 1 << 16;
  return json.AsNumber() >= 0.0 ? std::optional<uint32_t>(json.Uint(kMaxCount)) : std::nullopt;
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
  settings.keep_accents = flag("keep_accents");
  settings.legacy = flag("legacy");
  settings.legacy_behaviour = flag("legacy_behaviour");
  settings.predict_timestamps = flag("predict_timestamps");
  settings.split_by_punct = flag("split_by_punct");
  settings.split_special_tokens = flag("split_special_tokens");
  settings.strip_accents = flag("strip_accents");
  settings.tokenize_chinese_chars = flag("tokenize_chinese_chars");
  settings.extra_ids = CountOrNothing(config["extra_ids"]);
  settings.offset = CountOrNothing(config["offset"]);
  settings.language = TextOrNothing(config["language"]);
  settings.padding_side = TextOrNothing(config["padding_side"]);
  settings.truncation_side = TextOrNothing(config["truncation_side"]);
  settings.src_lang = TextOrNothing(config["src_lang"]);
  settings.task = TextOrNothing(config["task"]);
  settings.word_delimiter_token = ReadSpelling(config["word_delimiter_token"]);
  settings.word_tokenizer_type = TextOrNothing(config["word_tokenizer_type"]);
  settings.class_name = TextOrNothing(config["tokenizer_class"]).value_or("");
  ReadSpecialTokens(config, /*heeded=*/true, settings);
  if (const Json tokens = config["added_tokens_decoder"]; tokens.is_set()) {
    settings.has_added_tokens_decoder = true;
    ReadAddedTokens(tokens.Object(), settings);
  }
}

void ReadModelConfig(const JsonObject& config, Settings& settings) {
  settings.model_type = TextOrNothing(config["model_type"]).value_or("");
  if (settings.class_name.empty()) {
    settings.class_name = TextOrNothing(config["tokenizer_class"]).value_or("");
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
  TF_RETURN_IF_ERROR(read(file_name::kSpecialTokensMap, ReadTokenMap));
  if (settings.added_tokens.empty()) {
    TF_RETURN_IF_ERROR(read(file_name::kAddedTokens, ReadAddedTokenIds));
    // Even an empty list wins. The file is read all the same, as fingerprints include it.
    if (settings.has_added_tokens_decoder && !std::exchange(settings.added_tokens, {}).empty()) {
      settings.has_overridden_token = true;
    }
  }
  std::ranges::stable_sort(settings.added_tokens, {}, &AddedToken::id);
  TF_RETURN_IF_ERROR(read(file_name::kModelConfig, ReadModelConfig));
  if (settings.class_name.empty()) {
    settings.class_name = settings.model_type;
    settings.family = FamilyOfModelType(settings.model_type);
  } else {
    settings.family = FamilyOfClass(settings.class_name);
  }
  return settings;
}

std::string Settings::Token(const std::string& key, std::string_view customary) const {
  const auto named = spellings.find(key);
  return named == spellings.end() ? std::string(customary) : named->second;
}

AddedToken Settings::NamedToken(const std::string& key, const Family* defaults) const {
  const auto named = named_tokens.find(key);
  const bool is_named = named != named_tokens.end();
  AddedToken token = is_named ? named->second : AddedToken{.special = true};
  if (defaults == nullptr) return token;
  for (const std::string& item : ItemsOf(defaults->named_tokens)) {
    if (!is_named && item.starts_with(key + "=")) token.content = item.substr(key.size() + 1);
  }
  if (key == "mask_token" && (!is_named || std::ranges::count(keys_without_flags, key) > 0)) {
    token.lstrip = defaults->mask_strips_left;
  }
  return token;
}

}  // namespace tokenfeed
