#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

#include "core/base/status.h"
#include "core/formats/json.h"

namespace tokenfeed {

// Reads the files of one tokenizer, and keeps the digests that make its fingerprint.
class TokenizerFiles {
 public:
  using Parser = absl::FunctionRef<absl::Status(std::string content)>;
  using JsonReader = absl::FunctionRef<void(const JsonObject&)>;

  // `main` is the file that holds the vocabulary. The others lie beside it.
  explicit TokenizerFiles(std::filesystem::path main) : main_(std::move(main)) {}

  const std::filesystem::path& main() const { return main_; }
  std::filesystem::path Beside(std::string_view name) const { return main_.parent_path() / name; }

  // Calls `parse` with a file's content, less any byte order mark. An error, `parse`'s too, names
  // the file. An empty file and a Git LFS pointer are refused. In the fingerprint the file is
  // called `standard_name`, so that renaming it changes nothing.
  absl::Status Read(const std::filesystem::path& path, std::string_view standard_name,
                    Parser parse);

  absl::Status ReadJson(const std::filesystem::path& path, std::string_view standard_name,
                        JsonReader read);

  // Reads the JSON file `name` beside the main one, if there is one.
  absl::Status ReadJsonIfPresent(std::string_view name, JsonReader read);

  // An error about the tokenizer as a whole, with the main file's name before it.
  absl::Status Blame(const absl::Status& status) const {
    return WithContext(main_.string(), status);
  }

  // Replaces what the fingerprint holds for `name`. An empty `value` leaves the name out.
  void SetDigest(std::string_view name, std::string value);

  // Notes that the tokenizer's class or settings change its tokens from those of the plain reading,
  // so that its fingerprint must differ too. See correction.h.
  void MarkCorrected() { is_corrected_ = true; }
  bool is_corrected() const { return is_corrected_; }

  // The SHA-256 of a line "<digest>  <name>\n" for each file, sorted by name, which is what
  // `sha256sum FILES | sha256sum` prints. Users' checkpoints hold it, so it must never change.
  std::string Fingerprint() const;

 private:
  std::filesystem::path main_;
  std::map<std::string, std::string> digests_;
  bool is_corrected_ = false;
};

// Whether anything has this name. A dangling link counts, so that reading it reports the damage.
bool IsPresent(const std::filesystem::path& path);

}  // namespace tokenfeed
