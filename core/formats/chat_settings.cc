#include "core/formats/chat_settings.h"

#include <system_error>
#include <utility>

#include "absl/strings/str_replace.h"

#include "core/base/status.h"
#include "core/formats/file_names.h"
#include "core/formats/load.h"
#include "core/formats/roles.h"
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

absl::Status ReadTemplateFile(TokenizerFiles& files, const fs::path& path, std::string& source) {
  return files.Read(path, file_name::kChatTemplate, [&](const std::string& text) {
    source = WithPlainLineEnds(text);
    return utf8::IsValid(text) ? absl::OkStatus() : InvalidArgument("the file is not in UTF-8");
  });
}

absl::Status ReadTemplateFiles(TokenizerFiles& files, Texts& templates) {
  if (const fs::path path = files.Beside(file_name::kChatTemplate); IsPresent(path)) {
    TF_RETURN_IF_ERROR(ReadTemplateFile(files, path, templates[kDefault]));
  }
  const fs::path folder = files.Beside(file_name::kChatTemplatesFolder);
  if (!IsPresent(folder)) return absl::OkStatus();
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    const std::string name = entry->path().stem();
    // Archives made on macOS hold a binary "._NAME.jinja" for each file.
    if (entry->path().extension() != file_name::kChatTemplateEnding || name.starts_with('.')) {
      continue;
    }
    if (!utf8::IsValid(name)) return InvalidArgument("%s: a name is not in UTF-8", folder.string());
    TF_RETURN_IF_ERROR(ReadTemplateFile(files, entry->path(), templates[name]));
  }
  return error ? absl::ErrnoToStatus(error.value(), folder.string()) : absl::OkStatus();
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

void ReadNamedTokens(const JsonObject& config, Texts& tokens) {
  for (const auto& [key, value] : config.members()) {
    if (key == "extra_special_tokens" && value.kind() == Json::Kind::kObject) {
      ReadNamedTokens(value.Object(), tokens);
    }
    if (!key.ends_with("_token")) continue;
    if (value.kind() == Json::Kind::kNull) tokens.erase(key);
    if (value.kind() == Json::Kind::kString || value.kind() == Json::Kind::kObject) {
      tokens[key] = *ReadSpelling(value);
    }
  }
}

}  // namespace

absl::StatusOr<ChatSettings> ReadChatSettings(const TokenizerFiles& files) {
  TokenizerFiles apart(files.main());  // Its digests are thrown away.
  ChatSettings settings;
  TF_RETURN_IF_ERROR(ReadTemplateFiles(apart, settings.templates));
  bool lists_added_tokens = false;
  TF_RETURN_IF_ERROR(
      apart.ReadJsonIfPresent(file_name::kTokenizerConfig, [&](const JsonObject& config) {
        if (settings.templates.empty()) {
          ReadConfiguredTemplates(config["chat_template"], settings.templates);
        }
        ReadNamedTokens(config, settings.special_tokens);
        lists_added_tokens = config.Has({"added_tokens_decoder"});
      }));
  if (lists_added_tokens) return settings;
  TF_RETURN_IF_ERROR(apart.ReadJsonIfPresent(
      file_name::kSpecialTokensMap,
      [&](const JsonObject& map) { ReadNamedTokens(map, settings.special_tokens); }));
  return settings;
}

absl::StatusOr<ChatSettings> ReadChatSettings(const fs::path& path) {
  TF_ASSIGN_OR_RETURN(fs::path main, FindMainFile(path));
  return ReadChatSettings(TokenizerFiles(std::move(main)));
}

}  // namespace tokenfeed
