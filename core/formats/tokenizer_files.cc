#include "core/formats/tokenizer_files.h"

#include "core/base/file.h"
#include "core/base/sha256.h"
#include "core/base/status.h"
#include "core/formats/file_names.h"

namespace tokenfeed {
namespace {

// Refuses what is often found in place of a tokenizer's file.
absl::Status CheckContent(std::string_view content) {
  if (content.empty()) return InvalidArgument("the file is empty");
  if (content.starts_with("version https://git-lfs.")) {
    return InvalidArgument("this is a Git LFS pointer, not the file itself: run `git lfs pull`");
  }
  if (content.starts_with("<!DOCTYPE html") || content.starts_with("<!doctype html")) {
    return InvalidArgument("this is a web page, not the file itself: download the raw file");
  }
  if (content.starts_with("\xFF\xFE") || content.starts_with("\xFE\xFF")) {
    return InvalidArgument("the file is in UTF-16: save it as UTF-8");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status TokenizerFiles::Read(const std::filesystem::path& path, std::string_view standard_name,
                                  Parser parse) {
  TF_ASSIGN_OR_RETURN(std::string content, ReadFile(path, kMaxTokenizerFileBytes));
  SetDigest(standard_name, Sha256Of(content));
  if (content.starts_with(kByteOrderMark)) content.erase(0, kByteOrderMark.size());
  absl::Status status = CheckContent(content);
  if (status.ok()) status = parse(std::move(content));
  return WithContext(path.string(), status);
}

absl::Status TokenizerFiles::ReadJson(const std::filesystem::path& path,
                                      std::string_view standard_name, JsonReader read) {
  return Read(path, standard_name,
              [&](std::string content) { return ParseJson(std::move(content), read); });
}

absl::Status TokenizerFiles::ReadJsonIfPresent(std::string_view name, JsonReader read) {
  return IsPresent(Beside(name)) ? ReadJson(Beside(name), name, read) : absl::OkStatus();
}

void TokenizerFiles::SetDigest(std::string_view name, std::string value) {
  digests_[std::string(name)] = std::move(value);
}

std::string TokenizerFiles::Fingerprint() const {
  std::string listing;
  for (const auto& [name, digest] : digests_) {
    if (!digest.empty()) absl::StrAppendFormat(&listing, "%s  %s\n", digest, name);
  }
  return Sha256Of(listing);
}

bool IsPresent(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::exists(std::filesystem::symlink_status(path, ignored));
}

}  // namespace tokenfeed
