// The folder that data sets are read from.

#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

#include "core/dataset/descriptor.h"

namespace tokenfeed {

// What tells, without reading a file, that it has not changed.
struct FileStamp {
  uint64_t inode = 0;
  uint64_t size = 0;
  int64_t modified_ns = 0;
  int64_t changed_ns = 0;

  friend auto operator<=>(const FileStamp&, const FileStamp&) = default;
};

struct DataFile {
  std::string path;  // From the root.
  FileStamp stamp;
};

// Every path is resolved by the kernel, which keeps it beneath the root even if links change
// meanwhile. One that leads outside is PERMISSION_DENIED. Errors name paths from the root.
// Thread-safe.
class DataRoot {
 public:
  // The most files in a data set, and paths that a glob may match on its way.
  static constexpr size_t kMaxFiles = 1'000'000;

  static absl::StatusOr<DataRoot> Open(const std::filesystem::path& folder);

  // The files that the paths or globs match, each once, in bytewise order. Globs are the shell's,
  // with ** for any number of folders. One that matches no file is NOT_FOUND.
  absl::StatusOr<std::vector<DataFile>> List(std::span<const std::string> patterns) const;

  absl::StatusOr<Descriptor> OpenFile(const DataFile& file) const;

  // ABORTED if one is no longer as it was listed.
  absl::Status CheckUnchanged(std::span<const DataFile> files) const;

 private:
  using Paths = std::set<std::string>;

  DataRoot(std::filesystem::path given, std::filesystem::path real)
      : given_(std::move(given)), real_(std::move(real)) {}

  absl::StatusOr<Descriptor> Resolve(const std::string& path, int flags) const;
  absl::StatusOr<Paths> Expand(const std::string& pattern) const;
  absl::Status Match(const std::string& folder, const std::string& part, Paths& matches) const;

  std::filesystem::path given_;  // Absolute.
  std::filesystem::path real_;   // Without links.
};

}  // namespace tokenfeed
