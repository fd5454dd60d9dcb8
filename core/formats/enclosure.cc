#include "core/formats/enclosure.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"

#include "core/base/status.h"
#include "core/formats/added_tokens.h"

namespace tokenfeed {
namespace {

using Kind = FrameItem::Kind;

std::vector<std::string> TaskTokensOf(const Settings& settings) {
  std::vector<std::string> tokens;
  for (const std::optional<std::string>& name : {settings.language, settings.task}) {
    if (name) tokens.push_back("<|" + absl::AsciiStrToLower(*name) + "|>");
  }
  if (settings.predict_timestamps != true) tokens.emplace_back("<|notimestamps|>");
  return tokens;
}

// `name` is an item of a family's frame, with any type id.
absl::StatusOr<FrameItem> ItemOf(std::string name, const Settings& settings, const Family& family,
                                 const TokenizerSpec& spec) {
  uint32_t type_id = 0;
  if (name.size() > 2 && name[name.size() - 2] == ':') {
    type_id = name.back() - '0';
    name.resize(name.size() - 2);
  }
  if (name == "A" || name == "B")
    return FrameItem{name == "A" ? Kind::kFirst : Kind::kSecond, type_id};
  std::string spelling = name;
  if (name.ends_with("_token")) spelling = settings.NamedToken(name, &family).content;
  if (name == "src_lang") spelling = settings.src_lang.value_or(std::string(family.src_lang));
  const auto token = FindToken(spelling, spec);
  if (!token) {
    return InvalidArgument("%s puts %s around a text, but there is no such token",
                           Quoted(settings.class_name), Quoted(spelling.empty() ? name : spelling));
  }
  return FrameItem{Kind::kSpecial, type_id, token->id, token->token};
}

absl::StatusOr<std::vector<FrameItem>> ItemsFor(std::string_view description,
                                                const Settings& settings, const Family& family,
                                                const TokenizerSpec& spec) {
  std::vector<std::string> names = ItemsOf(description);
  if (family.has_task_tokens) {
    const std::vector<std::string> task = TaskTokensOf(settings);
    names.insert(names.begin() + 1, task.begin(), task.end());
  }
  // NLLB once had the language last, as mBART has.
  if (settings.legacy_behaviour == true && names[0] == "src_lang") {
    std::ranges::rotate(names, names.begin() + 1);
  }
  std::vector<FrameItem> items;
  for (std::string& name : names) {
    TF_ASSIGN_OR_RETURN(items.emplace_back(), ItemOf(std::move(name), settings, family, spec));
  }
  return items;
}

// Puts the tokens whose spellings are set around each text.
absl::Status EncloseEach(const std::optional<std::string>& bos,
                         const std::optional<std::string>& eos, TokenizerSpec& spec) {
  post_processor_spec::Template processing;
  const auto append = [&](const std::optional<std::string>& spelling, const char* key) {
    if (!spelling) return absl::OkStatus();
    const auto token = FindToken(*spelling, spec);
    if (!token) return InvalidArgument("add_%s is set, but there is no %s", key, key);
    processing.single.push_back({Kind::kSpecial, 0, token->id, token->token});
    return absl::OkStatus();
  };
  TF_RETURN_IF_ERROR(append(bos, "bos_token"));
  processing.single.push_back({Kind::kFirst});
  TF_RETURN_IF_ERROR(append(eos, "eos_token"));
  if (processing.single.size() == 1) return absl::OkStatus();

  processing.pair = processing.single;
  for (FrameItem item : processing.single) {
    if (item.kind == Kind::kFirst) item.kind = Kind::kSecond;
    item.type_id = 1;
    processing.pair.push_back(std::move(item));
  }
  spec.post_processors.emplace_back(std::move(processing));
  return absl::OkStatus();
}

std::optional<std::string> If(bool wanted, std::string spelling) {
  return wanted ? std::optional(std::move(spelling)) : std::nullopt;
}

}  // namespace

absl::Status AddEnclosingTokens(const Settings& settings, TokenizerSpec& spec) {
  return EncloseEach(
      If(settings.add_bos_token == true, settings.Token("bos_token", spec.roles.bos.value_or(""))),
      If(settings.add_eos_token == true, settings.Token("eos_token", spec.roles.eos.value_or(""))),
      spec);
}

absl::Status EncloseAsFamily(const Settings& settings, const Family& family, TokenizerSpec& spec) {
  spec.post_processors.clear();
  if (family.single.empty()) {
    return EncloseEach(
        If(settings.add_bos_token.value_or(family.add_bos_token),
           settings.NamedToken("bos_token", &family).content),
        If(settings.add_eos_token == true, settings.NamedToken("eos_token", &family).content),
        spec);
  }
  post_processor_spec::Template processing;
  TF_ASSIGN_OR_RETURN(processing.single, ItemsFor(family.single, settings, family, spec));
  TF_ASSIGN_OR_RETURN(processing.pair, ItemsFor(family.pair, settings, family, spec));
  if (family.trims_offsets) {
    spec.post_processors.emplace_back(
        post_processor_spec::ByteLevel{.add_prefix_space = settings.add_prefix_space == true});
  }
  spec.post_processors.emplace_back(std::move(processing));
  return absl::OkStatus();
}

}  // namespace tokenfeed
