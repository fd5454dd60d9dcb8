#include "core/formats/load.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <iomanip>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"

#include "core/base/status.h"
#include "core/formats/file_names.h"
#include "core/formats/roles.h"
#include "core/formats/sentencepiece.h"
#include "core/formats/tiktoken.h"
#include "core/formats/tokenizer_files.h"
#include "core/formats/tokenizer_json.h"
#include "core/formats/vocab_json.h"
#include "core/formats/vocab_txt.h"

namespace tokenfeed {
namespace {

namespace fs = std::filesystem;

// Llama 3 keeps tiktoken's ranks under SentencePiece's ending.
absl::Status ReadModelFile(TokenizerFiles& files, TokenizerSpec& spec) {
  std::string token;
  std::string rank;
  std::ifstream(files.main()) >> std::setw(16) >> token >> std::setw(16) >> rank;
  return rank == "0" ? ReadTiktoken(files, spec) : ReadSentencePiece(files, spec);
}

struct Format {
  std::string_view ending;
  absl::Status (*read)(TokenizerFiles&, TokenizerSpec&);
};

constexpr auto kFormats = std::to_array<Format>({{file_name::kTokenizerJson, ReadTokenizerJson},
                                                 {".model", ReadModelFile},
                                                 {".tiktoken", ReadTiktoken},
                                                 {file_name::kVocabJson, ReadVocabJson},
                                                 {file_name::kVocabTxt, ReadVocabTxt}});

const Format* FormatOf(const fs::path& file) {
  const std::string name = absl::AsciiStrToLower(file.filename().string());
  const auto* format =
      std::ranges::find_if(kFormats, [&](const Format& f) { return name.ends_with(f.ending); });
  return format == kFormats.end() ? nullptr : format;
}

// A vocab.json without merges may be the spare copy of another format's vocabulary.
bool IsComplete(const fs::path& file) {
  return file.filename() != file_name::kVocabJson ||
         IsPresent(file.parent_path() / file_name::kMerges);
}

// The file with the first standard name, or else the only one with a format's ending.
absl::StatusOr<fs::path> FindInFolder(const fs::path& folder) {
  for (const std::string_view name : file_name::kVocabularies) {
    if (IsPresent(folder / name) && IsComplete(folder / name)) return folder / name;
  }
  std::error_code error;
  std::vector<std::string> names;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (FormatOf(name) != nullptr && !name.starts_with('.')) names.push_back(name);
  }
  if (error) return absl::ErrnoToStatus(error.value(), folder.string());
  if (names.size() == 1) return folder / names[0];
  if (names.empty()) {
    return Error(
        absl::StatusCode::kNotFound,
        "%s: the folder has no tokenizer.json, *.model, *.tiktoken, vocab.json or vocab.txt",
        folder.string());
  }
  std::ranges::sort(names);
  return InvalidArgument("%s: the folder has several tokenizers, so name one file of: %s",
                         folder.string(), absl::StrJoin(names, ", "));
}

}  // namespace

absl::StatusOr<fs::path> FindMainFile(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return FindInFolder(path);
  std::string file = path;
  if (file.ends_with(file_name::kMerges)) {
    file.resize(file.size() - file_name::kMerges.size());
    file += file_name::kVocabJson;
  }
  return file;
}

absl::StatusOr<TokenizerSpec> ReadTokenizerSpec(const fs::path& path) {
  TF_ASSIGN_OR_RETURN(const fs::path main, FindMainFile(path));
  TokenizerFiles files(main);
  TokenizerSpec spec;
  const Format* format = FormatOf(main);
  if (format == nullptr && main.extension() == ".txt") format = FormatOf(file_name::kVocabTxt);
  TF_RETURN_IF_ERROR(format == nullptr ? ReadTokenizerJson(files, spec)
                                       : format->read(files, spec));
  TF_RETURN_IF_ERROR(ReadRoles(files, spec));
  spec.fingerprint = files.Fingerprint();
  return spec;
}

absl::StatusOr<std::shared_ptr<const Tokenizer>> LoadTokenizer(const fs::path& path) {
  TF_ASSIGN_OR_RETURN(const fs::path main, FindMainFile(path));
  TF_ASSIGN_OR_RETURN(TokenizerSpec spec, ReadTokenizerSpec(main));
  auto tokenizer = Tokenizer::Create(std::move(spec));
  if (!tokenizer.ok()) return WithContext(main.string(), tokenizer.status());
  return tokenizer;
}

}  // namespace tokenfeed
