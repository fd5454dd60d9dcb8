// Where data files lie: a folder or an object store. Either can list, identify and read a range.

#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace tokenfeed {

// The metadata that shows, without reading a file, whether it has changed.
struct FileStamp {
  uint64_t inode = 0;
  uint64_t size = 0;
  int64_t modified_ns = 0;
  int64_t changed_ns = 0;

  // Whether the two stamps prove that the file has changed. Inodes and change times are ignored, as
  // FUSE mounts make up new ones for an unchanged file.
  bool Contradicts(const FileStamp& other) const {
    return size != other.size || modified_ns != other.modified_ns;
  }

  // Some file systems count only whole seconds, or pairs of them.
  static constexpr absl::Duration kCoarseTick = absl::Seconds(2);
  bool is_coarse() const { return changed_ns % 1'000'000'000 == 0; }

  // Whether any write after `now` must change the stamp. One within the same tick of the file
  // system's clock would not.
  bool IsSettled(absl::Time now) const;

  friend auto operator<=>(const FileStamp&, const FileStamp&) = default;
};

struct DataFile {
  std::string path;  // From the root.
  FileStamp stamp;
};

// An open file. Its functions may wait, and pass no checkpoint. Not thread-safe.
class InputFile {
 public:
  virtual ~InputFile() = default;

  // Returns how much of `out` was filled, which is 0 only at the end. A pipe must be read in order.
  virtual absl::StatusOr<size_t> ReadAt(uint64_t offset, std::span<char> out) = 0;

  // About the least that is worth asking for at once.
  virtual size_t read_bytes() const = 0;

  // ABORTED if what was read may not be the file that was listed.
  virtual absl::Status CheckUnchanged() = 0;
};

// Lists and opens the data files below a root. Errors give paths relative to the root. A path that
// leads outside it is PERMISSION_DENIED, and a failure that may be temporary is UNAVAILABLE.
// Thread-safe.
class Storage {
 public:
  // The most files in a data set, and paths that a glob may match on its way.
  static constexpr size_t kMaxFiles = 1'000'000;

  // For a folder, or s3://BUCKET/PREFIX. It sends nothing to an object store. `label` is what error
  // messages call the root, such as the name of the setting that gave it.
  static absl::StatusOr<std::shared_ptr<const Storage>> At(const std::string& root,
                                                           std::string label);

  virtual ~Storage() = default;

  // The files that the paths or globs match, each once, in bytewise order. Globs are the shell's,
  // with ** for any number of folders. A pattern that is the exact name of a file is not expanded
  // as a glob. A folder from Hugging Face's save_to_disk stands for its data-*-of-*.arrow files. A
  // pattern that matches no file is NOT_FOUND.
  absl::StatusOr<std::vector<DataFile>> List(std::span<const std::string> patterns) const;

  virtual absl::StatusOr<std::unique_ptr<InputFile>> Open(const DataFile& file) const = 0;

 protected:
  using Stamps = std::map<std::string, FileStamp>;
  enum class Found { kNothing, kFolder, kFile };  // The best of the matches.

  Storage() = default;  // For a storage with no root.
  explicit Storage(std::string label) : label_(std::move(label)) {}

  // Adds the files that `pattern` matches, or the one that it names unless it `is_glob`.
  virtual absl::StatusOr<Found> Find(const std::string& pattern, bool is_glob,
                                     Stamps& stamps) const = 0;

  // Called when a pattern has matched nothing. Returns an error if the root itself is the cause.
  virtual absl::Status CheckRoot() const { return absl::OkStatus(); }

  // What error messages call the root. Empty if there is no root.
  const std::string& label() const { return label_; }

  absl::Status LeadsOutside(const std::string& path) const;

 private:
  friend class AnyPlace;  // It finds files through other storages.

  absl::Status Add(const std::string& pattern, Stamps& stamps) const;

  std::string label_;
};

inline bool HasWildcard(std::string_view text) {
  return text.find_first_of("*?[") != std::string_view::npos;
}

absl::Status TooManyFiles(const std::string& pattern);
absl::Status Changed(const std::string& path);

}  // namespace tokenfeed
