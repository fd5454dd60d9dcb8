#include "core/formats/load.h"

#include <utility>

#include "core/base/status.h"
#include "core/formats/file_names.h"
#include "core/formats/roles.h"
#include "core/formats/tokenizer_files.h"
#include "core/formats/tokenizer_json.h"

namespace tokenfeed {
namespace {

namespace fs = std::filesystem;

fs::path MainFile(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored) ? path / file_name::kTokenizerJson : path;
}

}  // namespace

absl::StatusOr<TokenizerSpec> ReadTokenizerSpec(const fs::path& path) {
  TokenizerFiles files(MainFile(path));
  TokenizerSpec spec;
  TF_RETURN_IF_ERROR(files.Read(files.main(), file_name::kTokenizerJson, [&](std::string content) {
    TF_ASSIGN_OR_RETURN(spec, ParseTokenizerJson(std::move(content)));
    return absl::OkStatus();
  }));
  TF_RETURN_IF_ERROR(ReadRoles(files, spec));
  spec.fingerprint = files.Fingerprint();
  return spec;
}

absl::StatusOr<std::shared_ptr<const Tokenizer>> LoadTokenizer(const fs::path& path) {
  TF_ASSIGN_OR_RETURN(TokenizerSpec spec, ReadTokenizerSpec(path));
  auto tokenizer = Tokenizer::Create(std::move(spec));
  if (!tokenizer.ok()) return WithContext(MainFile(path).string(), tokenizer.status());
  return tokenizer;
}

}  // namespace tokenfeed
