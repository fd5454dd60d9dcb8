// The folder that holds the cache. Any number of processes may share it: they agree through file
// locks, which end with their holder.

#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"

#include "core/dataset/descriptor.h"
#include "core/dataset/supervisor.h"

namespace tokenfeed {

// An open file of the cache, which is not evicted while it is held.
struct HeldFile {
  std::filesystem::path path;
  Descriptor descriptor;

  // Unless another file has taken its name.
  void Remove() const;
};

// The right to build one thing.
class BuildLock {
 public:
  explicit BuildLock(HeldFile file) : file_(std::move(file)) {}
  BuildLock(BuildLock&&) = default;
  ~BuildLock() { file_.Remove(); }

  // Tells those who wait. Thread-safe.
  void Publish(Progress progress) const;

 private:
  HeldFile file_;
};

// Files are named by a SHA-256 and one of these endings. Others are neither counted nor removed.
// Thread-safe.
class CacheFolder {
 public:
  static constexpr std::string_view kDigests = ".digests";
  static constexpr std::string_view kTokens = ".tokens";
  static constexpr std::string_view kPlan = ".plan";

  // Creates the folder if need be, and checks that it can be written.
  static absl::StatusOr<CacheFolder> Open(const std::filesystem::path& path, uint64_t max_bytes);

  // The name for what `key` describes. Each release has its own, as it may tokenize better.
  static std::string NameFor(std::string_view key, std::string_view ending);

  // Holds a file, and marks it as lately used.
  absl::StatusOr<HeldFile> Hold(const std::string& name) const;

  // An empty file, which is cleared away if its holder dies.
  absl::StatusOr<HeldFile> NewDraft() const;

  // Grows a draft to `wanted` bytes, or at least to `needed`, and returns its size. Evicts the
  // files that were used longest ago, and is RESOURCE_EXHAUSTED if those are not enough.
  absl::StatusOr<uint64_t> Grow(const HeldFile& draft, uint64_t needed, uint64_t wanted) const;

  // Waits until nobody else builds `key`, and meanwhile reports their progress and passes
  // checkpoints. No other function here passes any.
  absl::StatusOr<BuildLock> Lock(std::string_view key, Supervisor& supervisor) const;

  // For a system call that failed on one of the files.
  static absl::Status SystemError(int number);

 private:
  CacheFolder(std::filesystem::path path, uint64_t max_bytes)
      : path_(std::move(path)), max_bytes_(max_bytes) {}

  absl::StatusOr<HeldFile> OpenLocked(const std::string& name, int flags, int lock) const;
  uint64_t EvictDownTo(uint64_t target, const HeldFile& draft) const;

  std::filesystem::path path_;
  uint64_t max_bytes_;
};

}  // namespace tokenfeed
