#include "core/storage/object_store.h"

#include <arrow/filesystem/s3fs.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/async_generator.h>
#include <arrow/util/key_value_metadata.h>
#include <fnmatch.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <initializer_list>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/time/clock.h"

#include "core/base/status.h"
#include "core/storage/waiting.h"

namespace tokenfeed {
namespace {

constexpr std::string_view kScheme = "s3://";

// The first of these variables that is set.
std::string Variable(std::initializer_list<const char*> names, const char* otherwise = "") {
  for (const char* name : names) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any.
    if (value != nullptr && *value != '\0') return value;
  }
  return otherwise;
}

// Arrow gives the store's error only as text.
absl::Status Translate(const std::string& path, const arrow::Status& status) {
  const auto mentions = [&](std::initializer_list<const char*> words) {
    return std::ranges::any_of(
        words, [&](const char* word) { return absl::StrContains(status.message(), word); });
  };
  absl::StatusCode code = absl::StatusCode::kUnavailable;
  if (mentions({"ACCESS_DENIED", "ACCESS_KEY", "SIGNATURE_DOES", "HTTP status 403",
                "HTTP status 401"})) {
    code = absl::StatusCode::kPermissionDenied;
  } else if (mentions({"NO_SUCH_", "does not exist"})) {
    code = absl::StatusCode::kNotFound;
  } else if (!status.IsIOError() || mentions({"HTTP status 30", "HTTP status 400"})) {
    code = absl::StatusCode::kFailedPrecondition;  // Such as a wrong region.
  }
  return Error(code, "%s: the object store failed: %s", Quoted(path), status.message());
}

// Neither Arrow nor the AWS library survives an exception.
template <typename Call>
auto Ask(const std::string& path, Call call)
    -> absl::StatusOr<typename decltype(call())::ValueType> {
  const UninterruptedCall uninterrupted;
  auto result = call();
  if (!result.ok()) return Translate(path, result.status());
  return std::move(result).ValueUnsafe();
}

// The time is cut to whole seconds. An object's headers give no more, though a listing may, and the
// stamps from both must compare equal.
FileStamp StampOf(int64_t size, absl::Time modified) {
  const int64_t nanoseconds = absl::ToUnixSeconds(modified) * 1'000'000'000;
  return {0, static_cast<uint64_t>(size), nanoseconds, nanoseconds};
}

std::vector<std::string> PartsOf(const std::string& path) {
  std::vector<std::string> parts;
  for (const std::filesystem::path& part : std::filesystem::path(path)) {
    if (!part.empty() && part != ".") parts.push_back(part);
  }
  return parts;
}

// As in a folder, no wildcard matches a leading dot.
bool Matches(std::span<const std::string> glob, std::span<const std::string> path) {
  std::vector<bool> reached(path.size() + 1);  // By how many of the path's parts were matched.
  reached[0] = true;
  for (const std::string& part : glob) {
    std::vector<bool> next(reached.size());
    for (size_t i = 0; i <= path.size(); ++i) {
      const bool fits = i > 0 && (part == path[i - 1] ||
                                  fnmatch(part.c_str(), path[i - 1].c_str(), FNM_PERIOD) == 0);
      next[i] = part == "**" ? reached[i] || (fits && next[i - 1]) : fits && reached[i - 1];
    }
    reached = std::move(next);
  }
  return reached.back();
}

class Object final : public InputFile {
 public:
  Object(std::shared_ptr<arrow::fs::FileSystem> store, std::string key, DataFile listed)
      : store_(std::move(store)), key_(std::move(key)), listed_(std::move(listed)) {}

  absl::Status Open() {
    TF_ASSIGN_OR_RETURN(file_, Ask(listed_.path, [&] { return store_->OpenInputFile(key_); }));
    TF_ASSIGN_OR_RETURN(etag_, Identify(*file_));
    return absl::OkStatus();
  }

  absl::StatusOr<size_t> ReadAt(uint64_t offset, std::span<char> out) override {
    if (offset >= listed_.stamp.size) return 0;
    const auto count =
        static_cast<int64_t>(std::min<uint64_t>(out.size(), listed_.stamp.size - offset));
    TF_ASSIGN_OR_RETURN(const int64_t read, Ask(listed_.path, [&] {
                          return file_->ReadAt(static_cast<int64_t>(offset), count, out.data());
                        }));
    if (read == count) return read;
    return Error(absl::StatusCode::kUnavailable, "%s: the object store sent too few bytes",
                 Quoted(listed_.path));
  }

  size_t read_bytes() const override { return 8 << 20; }

  absl::Status CheckUnchanged() override {
    const auto again = Ask(listed_.path, [&] { return store_->OpenInputFile(key_); });
    if (absl::IsNotFound(again.status())) return Changed(listed_.path);
    TF_RETURN_IF_ERROR(again.status());
    TF_ASSIGN_OR_RETURN(const std::string etag, Identify(**again));
    return etag == etag_ ? absl::OkStatus() : Changed(listed_.path);
  }

 private:
  // Returns the ETag, unless the object is not the one that was listed.
  absl::StatusOr<std::string> Identify(arrow::io::RandomAccessFile& file) const {
    TF_ASSIGN_OR_RETURN(const int64_t size, Ask(listed_.path, [&] { return file.GetSize(); }));
    TF_ASSIGN_OR_RETURN(const auto headers, Ask(listed_.path, [&] { return file.ReadMetadata(); }));
    const UninterruptedCall uninterrupted;
    absl::Time modified = absl::FromUnixNanos(listed_.stamp.modified_ns);
    if (absl::Time given; absl::ParseTime(
            absl::RFC3339_full, headers->Get("Last-Modified").ValueOr(""), &given, nullptr)) {
      modified = given;
    }
    if (StampOf(size, modified).Contradicts(listed_.stamp)) return Changed(listed_.path);
    return headers->Get("ETag").ValueOr("");
  }

  std::shared_ptr<arrow::fs::FileSystem> store_;
  std::string key_;
  DataFile listed_;
  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  std::string etag_;
};

class ObjectStore final : public Storage {
 public:
  // `root` is "BUCKET/" or "BUCKET/PREFIX/".
  ObjectStore(std::shared_ptr<arrow::fs::FileSystem> store, std::string root, std::string label)
      : Storage(std::move(label)), store_(std::move(store)), root_(std::move(root)) {}

  absl::StatusOr<std::unique_ptr<InputFile>> Open(const DataFile& file) const override {
    auto object = std::make_unique<Object>(store_, root_ + file.path, file);
    const absl::Status status = object->Open();
    if (!status.ok()) return absl::IsNotFound(status) ? Changed(file.path) : status;
    return object;
  }

 private:
  absl::StatusOr<Found> Find(const std::string& pattern, bool is_glob,
                             Stamps& stamps) const override {
    const std::string url = std::string(kScheme) + root_;
    const std::string relative = pattern.starts_with(url) ? pattern.substr(url.size()) : pattern;
    std::vector<std::string> parts = PartsOf(relative);
    if (IsUrl(relative) || relative.starts_with('/') || std::ranges::count(parts, "..") > 0) {
      return LeadsOutside(pattern);
    }
    if (is_glob && parts.back() == "**") parts.emplace_back("*");
    const auto first_wild = is_glob ? std::ranges::find_if(parts, HasWildcard) : parts.end();
    std::string key = root_.substr(0, root_.size() - 1);
    for (auto part = parts.begin(); part != first_wild; ++part) key += "/" + *part;
    if (is_glob) return Search(pattern, key, parts, /*deep=*/parts.end() - first_wild > 1, stamps);
    Checkpoint();
    TF_ASSIGN_OR_RETURN(const auto entry, Ask(pattern, [&] { return store_->GetFileInfo(key); }));
    return Take(entry, stamps);
  }

  absl::Status CheckRoot() const override {
    const std::string bucket = root_.substr(0, root_.find('/'));
    const auto entry = Ask(bucket, [&] { return store_->GetFileInfo(bucket); });
    if (!entry.ok() || entry->IsDirectory()) return absl::OkStatus();
    return Error(absl::StatusCode::kNotFound, "the bucket %s does not exist", Quoted(bucket));
  }

  absl::StatusOr<Found> Search(const std::string& pattern, const std::string& folder,
                               std::span<const std::string> glob, bool deep, Stamps& stamps) const {
    arrow::fs::FileSelector selector;
    selector.base_dir = folder;
    selector.allow_not_found = true;
    selector.recursive = deep;
    arrow::fs::FileInfoGenerator pages;
    Found best = Found::kNothing;
    while (stamps.size() <= kMaxFiles) {
      TF_ASSIGN_OR_RETURN(const arrow::fs::FileInfoVector page, Ask(pattern, [&] {
                            if (!pages) pages = store_->GetFileInfoGenerator(selector);
                            return pages().result();
                          }));
      if (page.empty()) return best;
      for (const arrow::fs::FileInfo& entry : page) {
        Checkpoint();
        if (!entry.path().starts_with(root_)) continue;
        const std::vector<std::string> path = PartsOf(entry.path().substr(root_.size()));
        if (Matches(glob, path)) best = std::max(best, Take(entry, stamps));
      }
    }
    return TooManyFiles(pattern);
  }

  Found Take(const arrow::fs::FileInfo& entry, Stamps& stamps) const {
    if (!entry.IsFile()) return entry.IsDirectory() ? Found::kFolder : Found::kNothing;
    stamps[entry.path().substr(root_.size())] =
        StampOf(entry.size(), absl::FromUnixNanos(entry.mtime().time_since_epoch().count()));
    return Found::kFile;
  }

  std::shared_ptr<arrow::fs::FileSystem> store_;
  std::string root_;
};

arrow::Result<std::shared_ptr<arrow::fs::S3FileSystem>> Connect() {
  // Arrow's wheel bundles its own TLS library, which has no certificate authorities unless given
  // some.
  ARROW_RETURN_NOT_OK(
      arrow::fs::Initialize({.tls_ca_file_path = Variable({"AWS_CA_BUNDLE", "SSL_CERT_FILE"},
                                                          "/etc/ssl/certs/ca-certificates.crt")}));
  ARROW_RETURN_NOT_OK(arrow::fs::EnsureS3Initialized());
  [[maybe_unused]] static const int kRegistered =
      std::atexit([] { std::ignore = arrow::fs::EnsureS3Finalized(); });
  arrow::fs::S3Options options = arrow::fs::S3Options::Defaults();
  options.endpoint_override = Variable({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  options.region = Variable({"AWS_REGION", "AWS_DEFAULT_REGION"});
  options.connect_timeout = 5;
  options.request_timeout = 20;
  // Longer waits are left to Persevere, which can be called off.
  options.retry_strategy = arrow::fs::S3RetryStrategy::GetAwsDefaultRetryStrategy(3);
  return arrow::fs::S3FileSystem::Make(options);
}

}  // namespace

bool IsUrl(std::string_view text) {
  const size_t end = text.find("://");
  return end != std::string_view::npos && end > 0 &&
         std::ranges::all_of(text.substr(0, end), absl::ascii_isalnum);
}

absl::StatusOr<std::shared_ptr<const Storage>> OpenObjectStore(const std::string& url,
                                                               std::string label) {
  const std::vector<std::string> parts = PartsOf(url.substr(std::min(url.size(), kScheme.size())));
  if (!url.starts_with(kScheme) || parts.empty() || parts[0] == "/" ||
      std::ranges::count(parts, "..") > 0) {
    return InvalidArgument("%s is neither a folder nor s3://BUCKET/PREFIX", Quoted(url));
  }
  std::string root;
  for (const std::string& part : parts) root += part + "/";
  TF_ASSIGN_OR_RETURN(auto store, Ask(url, Connect));
  return std::make_shared<ObjectStore>(std::move(store), std::move(root), std::move(label));
}

absl::Status Persevere(absl::FunctionRef<absl::Status()> attempt) {
  constexpr absl::Duration kPatience = absl::Minutes(2);
  constexpr absl::Duration kNap = absl::Milliseconds(20);
  absl::Duration pause = absl::Milliseconds(100);
  absl::Time deadline = absl::InfiniteFuture();
  while (true) {
    const absl::Time start = absl::Now();
    absl::Status status = attempt();
    // An attempt that ran this long was probably making progress, so the two minutes start again.
    if (absl::Now() - start > kPatience) deadline = absl::InfiniteFuture();
    deadline = std::min(deadline, absl::Now() + kPatience);
    if (!absl::IsUnavailable(status) || absl::Now() > deadline) return status;
    for (absl::Duration slept; slept < pause; slept += kNap) {
      Blocking([&] { absl::SleepFor(kNap); });
      Checkpoint();
    }
    pause = std::min(2 * pause, absl::Seconds(2));
  }
}

}  // namespace tokenfeed
