#include "core/formats/roles.h"

#include <array>
#include <cmath>

#include "absl/container/flat_hash_set.h"

#include "core/base/status.h"
#include "core/formats/file_names.h"

namespace tokenfeed {
namespace {

struct Role {
  std::string_view key;
  std::string_view id_key;
  std::optional<std::string> TokenRoles::* spelling;
};

constexpr auto kRoles = std::to_array<Role>({{"bos_token", "bos_token_id", &TokenRoles::bos},
                                             {"eos_token", "eos_token_id", &TokenRoles::eos},
                                             {"pad_token", "pad_token_id", &TokenRoles::pad},
                                             {"unk_token", "unk_token_id", &TokenRoles::unk}});

// Nothing for the likes of -1, 1e30 and Infinity, which stand for "none".
std::optional<uint32_t> AsUint32(const Json& json) {
  const std::optional<double> number = json.AsNumber();
  if (!number || *number < 0 || *number > UINT32_MAX || *number != std::floor(*number)) {
    return std::nullopt;
  }
  return static_cast<uint32_t>(*number);
}

// A model that stops at any of several tokens lists them, the usual one first.
std::optional<TokenId> ReadId(const Json& json) {
  if (json.kind() != Json::Kind::kArray) return AsUint32(json);
  std::optional<TokenId> first;
  json.ForEachItem([&](const Json& item) { first = first ? first : AsUint32(item); });
  return first;
}

std::optional<std::string> SpellingOf(TokenId id, const TokenizerSpec& spec) {
  absl::flat_hash_set<std::string_view> seen;
  size_t next_id = spec.vocabulary.size();
  for (const AddedToken& token : spec.added_tokens) {
    const bool takes_next_id = !token.id && !token.content.empty() &&
                               !spec.vocabulary.Find(token.content) &&
                               seen.insert(token.content).second;
    if (takes_next_id ? next_id++ == id : token.id == id) return token.content;
  }
  return std::optional<std::string>(spec.vocabulary.TextOf(id));
}

// What the files read so far have given.
class Findings {
 public:
  explicit Findings(const TokenizerSpec& spec) : spec_(spec) {}

  // Takes what is still missing from `config`, and returns it as "key=value;" for each key.
  std::string Take(const JsonObject& config) {
    std::string taken;
    for (const Role& role : kRoles) {
      std::optional<std::string>& spelling = roles_.*role.spelling;
      if (spelling) continue;
      spelling = ReadSpelling(config[role.key]);
      const std::optional<TokenId> id = ReadId(config[role.id_key]);
      if (!spelling && id) spelling = SpellingOf(*id, spec_);
      if (spelling) absl::StrAppendFormat(&taken, "%s=%s;", role.key, *spelling);
    }
    if (!max_length_) {
      max_length_ =
          AsUint32(config[config.Has({"model_max_length"}) ? "model_max_length" : "max_len"]);
      if (max_length_ == 0) max_length_.reset();
      if (max_length_) absl::StrAppendFormat(&taken, "model_max_length=%d;", *max_length_);
    }
    return taken;
  }

  void ApplyTo(TokenizerSpec& spec) const {
    for (const Role& role : kRoles) {
      if (roles_.*role.spelling) spec.roles.*role.spelling = roles_.*role.spelling;
    }
    spec.model_max_length = max_length_;
  }

 private:
  const TokenizerSpec& spec_;
  TokenRoles roles_;
  std::optional<uint32_t> max_length_;
};

}  // namespace

absl::Status ReadRoles(TokenizerFiles& files, TokenizerSpec& spec) {
  Findings findings(spec);
  for (const std::string_view name : file_name::kConfigurations) {
    std::string taken;
    TF_RETURN_IF_ERROR(files.ReadJsonIfPresent(
        name, [&](const JsonObject& config) { taken = findings.Take(config); }));
    // The rest of config.json describes the model, and differs between its checkpoints.
    if (name == file_name::kModelConfig) files.SetDigest(name, taken);
  }
  findings.ApplyTo(spec);
  return absl::OkStatus();
}

std::optional<std::string> ReadSpelling(const Json& json) {
  if (!json.is_set()) return std::nullopt;
  return json.kind() == Json::Kind::kObject ? json.Object()["content"].String() : json.String();
}

}  // namespace tokenfeed
