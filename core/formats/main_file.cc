#include "core/formats/main_file.h"

#include <algorithm>
#include <iterator>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"

#include "core/base/status.h"
#include "core/formats/file_names.h"
#include "core/formats/format.h"

namespace tokenfeed {
namespace {

namespace fs = std::filesystem;

bool HasUsualEnding(const std::string& name) { return FormatOfName(name).has_value(); }

// Such as tokenizer.model.v3 and tekken_240911.json.
bool HasRareName(const std::string& name) {
  const std::string lower = absl::AsciiStrToLower(name);
  return lower.ends_with(".spm") || absl::StrContains(lower, ".model.v") ||
         (lower.starts_with("tekken") && lower.ends_with(".json"));
}

bool IsGguf(const std::string& name) { return absl::EndsWithIgnoreCase(name, ".gguf"); }

}  // namespace

absl::StatusOr<std::string> ChooseMainFile(std::vector<std::string> names) {
  std::erase_if(names, [](const std::string& name) { return name.starts_with('.'); });
  std::ranges::sort(names);
  const auto has = [&](std::string_view name) { return std::ranges::count(names, name) > 0; };
  for (const std::string_view name : file_name::kVocabularies) {
    // A vocab.json without merges may be the spare copy of another format's vocabulary.
    if (has(name) && (name != file_name::kVocabJson || has(file_name::kMerges))) {
      return std::string(name);
    }
  }
  for (const auto fits : {HasUsualEnding, HasRareName}) {
    std::vector<std::string> found;
    std::ranges::copy_if(names, std::back_inserter(found), fits);
    if (found.size() == 1) return found[0];
    if (found.empty()) continue;
    return InvalidArgument("the folder has several tokenizers, so name one file of: %s",
                           absl::StrJoin(found, ", "));
  }
  const auto gguf = std::ranges::find_if(names, IsGguf);
  if (gguf != names.end()) return RefuseGguf(*gguf);
  return absl::NotFoundError(
      "the folder has no tokenizer.json, tekken.json, *.model, *.spm, *.tiktoken, vocab.json or "
      "vocab.txt");
}

absl::StatusOr<fs::path> FindMainFile(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) {
    TF_ASSIGN_OR_RETURN(std::vector<std::string> names, NamesIn(path));
    const absl::StatusOr<std::string> name = ChooseMainFile(std::move(names));
    if (!name.ok()) return WithContext(path.string(), name.status());
    return path / *name;
  }
  std::string file = path;
  if (file.ends_with(file_name::kMerges)) {
    file.resize(file.size() - file_name::kMerges.size());
    file += file_name::kVocabJson;
  }
  return file;
}

absl::StatusOr<std::vector<std::string>> NamesIn(const fs::path& folder) {
  std::error_code error;
  std::vector<std::string> names;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error) return absl::ErrnoToStatus(error.value(), folder.string());
  return names;
}

std::string MergesOf(std::string vocab_json) {
  vocab_json.resize(vocab_json.size() - file_name::kVocabJson.size());
  return vocab_json.append(file_name::kMerges);
}

absl::Status RefuseGguf(const std::string& name) {
  return InvalidArgument(
      "%s is in GGUF, which is not supported: use the tokenizer of the model that it was made from",
      name);
}

std::vector<std::filesystem::path> FilesBehind(const std::filesystem::path& main) {
  using namespace file_name;  // NOLINT(google-build-using-namespace)
  const std::filesystem::path folder = main.parent_path();
  std::vector<std::filesystem::path> files = {main, main.string() + ".json"};
  const std::optional<Format> format = FormatOfFile(main);
  if (format == Format::kVocabJson) files.emplace_back(MergesOf(main));
  if (format != Format::kJson) {
    files.insert(files.end(), {folder / kVocabJson, folder / kTargetVocabJson});
  }
  for (const std::string_view name :
       {kTokenizerConfig, kSpecialTokensMap, kModelConfig, kAddedTokens, kChatTemplate}) {
    files.push_back(folder / name);
  }
  std::vector<std::string> templates =
      NamesIn(folder / kChatTemplatesFolder).value_or(std::vector<std::string>());
  std::ranges::sort(templates);
  for (const std::string& name : templates) files.push_back(folder / kChatTemplatesFolder / name);
  return files;
}

}  // namespace tokenfeed
