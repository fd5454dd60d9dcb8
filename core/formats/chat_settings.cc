#include "core/formats/chat_settings.h"

#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"

#include "core/base/status.h"
#include "core/formats/file_names.h"
#include "core/formats/main_file.h"
#include "core/formats/roles.h"
#include "core/formats/settings.h"
#include "core/formats/tokenizer_json.h"
#include "core/text/utf8.h"

namespace tokenfeed {
namespace {

namespace fs = std::filesystem;
using Texts = std::map<std::string, std::string>;

constexpr const char* kDefault = "default";

// Jinja reads every line end as LF.
std::string WithPlainLineEnds(const std::string& source) {
  return absl::StrReplaceAll(source, {{"\r\n", "\n"}, {"\r", "\n"}});
}

void ReadTemplateFile(TokenizerFiles& files, const fs::path& path, const std::string& name,
                      ChatSettings& chat) {
  absl::Status status = files.Read(path, file_name::kChatTemplate, [&](const std::string& text) {
    if (!utf8::IsValid(text)) return InvalidArgument("the file is not in UTF-8");
    chat.templates[name] = WithPlainLineEnds(text);
    return absl::OkStatus();
  });
  if (!status.ok()) chat.unreadable[name] = std::move(status);
}

absl::Status ReadTemplateFiles(TokenizerFiles& files, ChatSettings& chat) {
  if (const fs::path path = files.Beside(file_name::kChatTemplate); IsPresent(path)) {
    ReadTemplateFile(files, path, kDefault, chat);
  }
  const fs::path folder = files.Beside(file_name::kChatTemplatesFolder);
  if (!IsPresent(folder)) return absl::OkStatus();
  TF_ASSIGN_OR_RETURN(const std::vector<std::string> names, NamesIn(folder));
  for (const std::string& name : names) {
    // Archives made on macOS hold a binary "._NAME.jinja" for each file.
    if (!name.ends_with(file_name::kChatTemplateEnding) || name.starts_with('.')) continue;
    std::string stem;
    utf8::AppendLossy(fs::path(name).stem().string(), stem);
    ReadTemplateFile(files, folder / name, stem, chat);
  }
  return absl::OkStatus();
}

// "source", [{"name": "tool_use", "template": "source"}, ...] or {"tool_use": "source", ...}
void ReadConfiguredTemplates(const Json& json, Texts& templates) {
  if (json.kind() == Json::Kind::kArray) {
    json.ForEachItem([&](const Json& item) {
      const JsonObject entry = item.Object();
      templates[entry["name"].String()] = WithPlainLineEnds(entry["template"].String());
    });
  } else if (json.kind() == Json::Kind::kObject) {
    const JsonObject named = json.Object();
    for (const auto& [name, source] : named.members()) {
      templates[name] = WithPlainLineEnds(source.String());
    }
  } else if (json.is_set()) {
    templates[kDefault] = WithPlainLineEnds(json.String());
  }
}

// Reads tokens such as boi_token, which only some models have.
void ReadOwnTokens(const JsonObject& config, Texts& tokens) {
  for (const auto& [key, value] : config.members()) {
    const bool is_token = value.kind() == Json::Kind::kString ||
                          (value.kind() == Json::Kind::kObject && value.Object().Has({"content"}));
    if (is_token && key.ends_with("_token")) tokens[key] = *ReadSpelling(value);
  }
  if (const Json own = config["extra_special_tokens"]; own.kind() == Json::Kind::kObject) {
    const JsonObject named = own.Object();
    for (const auto& [key, value] : named.members()) tokens[key] = ReadSpelling(value).value_or("");
  }
}

absl::Status ReadStandardTokens(TokenizerFiles& files, const Settings& settings, Texts& tokens) {
  const bool is_json = FormatOfFile(files.main()) == Format::kJson;
  const Family* family = is_json && IgnoresClass(settings.model_type) ? nullptr : settings.family;
  for (const char* key : kTokenKeys) tokens[key] = settings.NamedToken(key, family).content;
  std::error_code ignored;
  if (!is_json || family != nullptr || settings.named_tokens.contains("pad_token") ||
      !fs::is_regular_file(files.main(), ignored)) {  // A pipe can be read only once.
    return absl::OkStatus();
  }
  return files.ReadJson(files.main(), file_name::kTokenizerJson, [&](const JsonObject& root) {
    tokens["pad_token"] = PadTokenOf(root).value_or("");
  });
}

}  // namespace

absl::StatusOr<ChatSettings> ReadChatSettings(const TokenizerFiles& files) {
  TokenizerFiles apart(files.main());  // Its digests are thrown away.
  TF_ASSIGN_OR_RETURN(const Settings settings, Settings::Read(apart));
  ChatSettings chat;
  TF_RETURN_IF_ERROR(ReadTemplateFiles(apart, chat));
  TF_RETURN_IF_ERROR(
      apart.ReadJsonIfPresent(file_name::kTokenizerConfig, [&](const JsonObject& config) {
        if (chat.templates.empty() && chat.unreadable.empty()) {
          ReadConfiguredTemplates(config["chat_template"], chat.templates);
        }
        ReadOwnTokens(config, chat.special_tokens);
      }));
  if (!settings.has_added_tokens_decoder) {
    TF_RETURN_IF_ERROR(apart.ReadJsonIfPresent(
        file_name::kSpecialTokensMap,
        [&](const JsonObject& map) { ReadOwnTokens(map, chat.special_tokens); }));
  }
  TF_RETURN_IF_ERROR(ReadStandardTokens(apart, settings, chat.special_tokens));
  std::erase_if(chat.special_tokens, [](const auto& token) { return token.second.empty(); });
  return chat;
}

absl::StatusOr<ChatSettings> ReadChatSettings(const fs::path& path) {
  TF_ASSIGN_OR_RETURN(fs::path main, FindMainFile(path));
  return ReadChatSettings(TokenizerFiles(std::move(main)));
}

}  // namespace tokenfeed
