#include "core/formats/tiktoken.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

#include "core/base/sha256.h"
#include "core/base/status.h"
#include "core/formats/json_number.h"
#include "core/formats/lines.h"
#include "core/formats/merges.h"
#include "core/formats/tiktoken_pattern.h"
#include "core/text/byte_alphabet.h"

namespace tokenfeed {
namespace {

// What an encoding has besides its ranks.
struct Rules {
  std::optional<std::string> pattern;
  std::vector<std::pair<std::string, TokenId>> special_tokens;
};

Rules PublishedRules(std::string_view digest) {
  if (digest == "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7") {
    return {std::string(kCl100kPattern),
            {{"<|endoftext|>", 100257},
             {"<|fim_prefix|>", 100258},
             {"<|fim_middle|>", 100259},
             {"<|fim_suffix|>", 100260},
             {"<|endofprompt|>", 100276}}};
  }
  if (digest == "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d") {
    return {std::string(kO200kPattern), {{"<|endoftext|>", 199999}, {"<|endofprompt|>", 200018}}};
  }
  return {};
}

// Adds the line to `digest` with one space and an LF, as in the published files, so that those are
// recognised even if their spacing or line ends were changed.
absl::Status ReadRank(std::string_view line, Vocabulary& vocabulary, Sha256& digest) {
  const std::vector<std::string> fields = absl::StrSplit(
      absl::string_view(line.data(), line.size()), absl::ByAnyChar(" \t"), absl::SkipEmpty());
  if (fields.empty()) return absl::OkStatus();
  std::string bytes;
  const std::optional<uint64_t> rank = ParseWholeNumber(fields.back());
  // Whisper's last rank is that of an empty token, which it spells "=".
  if (fields.size() != 2 || !rank ||
      (fields[0] != "=" && !absl::Base64Unescape(fields[0], &bytes))) {
    return InvalidArgument("expected a token in Base64 and its rank, found %s", Quoted(line));
  }
  const std::string token = byte_alphabet::Spell(bytes);
  if (vocabulary.Find(token) || (*rank < kIdLimit && vocabulary.TextOf(*rank))) {
    return InvalidArgument("an earlier line has the token or the rank of %s", Quoted(line));
  }
  digest.Add(absl::StrCat(fields[0], " ", fields[1], "\n"));
  return vocabulary.Add(token, *rank);
}

void ReadRules(const JsonObject& json, const Vocabulary& vocabulary, Rules& rules) {
  for (const auto& [key, value] : json.members()) {
    if (key != "pattern" && key != "special_tokens") {
      value.Fail("the only keys are pattern and special_tokens");
    }
  }
  if (!rules.pattern || json.Has({"pattern"})) rules.pattern = json["pattern"].String();
  if (!json.Has({"special_tokens"})) return;
  rules.special_tokens.clear();
  absl::flat_hash_set<uint64_t> ids;
  json["special_tokens"].ForEachId([&](std::string_view token, uint64_t id) {
    if (id >= kIdLimit || vocabulary.TextOf(id) || !ids.insert(id).second) {
      return InvalidArgument("id %d of %s is taken, or not below %d", id, Quoted(token), kIdLimit);
    }
    rules.special_tokens.emplace_back(token, id);
    return absl::OkStatus();
  });
}

absl::Status AddPipeline(const Rules& rules, TokenizerSpec& spec) {
  TF_RETURN_IF_ERROR(AddTiktokenStages(*rules.pattern, spec));
  for (const auto& [token, id] : rules.special_tokens) {
    spec.added_tokens.push_back({.content = token, .special = true, .id = id});
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status AddTiktokenModel(TokenizerSpec& spec) {
  for (int byte = 0; byte <= UINT8_MAX; ++byte) {
    if (!spec.vocabulary.Find(byte_alphabet::Spell(std::string(1, static_cast<char>(byte))))) {
      return InvalidArgument("byte 0x%02X has no rank, so text could be lost", byte);
    }
  }
  model_spec::Bpe bpe{.ignore_merges = true};
  TF_ASSIGN_OR_RETURN(bpe.merges, ImpliedMerges(spec.vocabulary, [](TokenId id) { return id; }));
  spec.model = std::move(bpe);
  return absl::OkStatus();
}

absl::Status AddTiktokenStages(std::string_view pattern, TokenizerSpec& spec) {
  TF_ASSIGN_OR_RETURN(std::string translated, TranslateTiktokenPattern(pattern));
  spec.pre_tokenizers = {pre_tokenizer_spec::Split{{std::move(translated), /*is_regex=*/true}},
                         pre_tokenizer_spec::ByteLevel{.use_regex = false}};
  spec.decoders = std::vector<DecoderSpec>{decoder_spec::ByteLevel{}};
  return absl::OkStatus();
}

absl::Status ReadTiktoken(TokenizerFiles& files, TokenizerSpec& spec) {
  Sha256 digest;
  TF_RETURN_IF_ERROR(files.Read(files.main(), "ranks.tiktoken", [&](const std::string& text) {
    TF_RETURN_IF_ERROR(ForEachLine(
        text, [&](std::string_view line) { return ReadRank(line, spec.vocabulary, digest); }));
    return AddTiktokenModel(spec);
  }));

  Rules rules = PublishedRules(std::move(digest).Finish());
  const std::filesystem::path rules_file = files.main().string() + ".json";
  if (IsPresent(rules_file)) {
    TF_RETURN_IF_ERROR(
        files.ReadJson(rules_file, "ranks.tiktoken.json",
                       [&](const JsonObject& json) { ReadRules(json, spec.vocabulary, rules); }));
  } else if (!rules.pattern) {
    return files.Blame(InvalidArgument(
        "these %d ranks are not cl100k_base or o200k_base, or are cut off; any others need %s with "
        R"({"pattern": "...", "special_tokens": {"<|end|>": ID}})",
        spec.vocabulary.size(), rules_file.string()));
  }
  return WithContext(rules_file.string(), AddPipeline(rules, spec));
}

}  // namespace tokenfeed
