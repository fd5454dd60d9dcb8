#pragma once

#include <algorithm>
#include <filesystem>
#include <memory>
#include <set>
#include <string>

#include "absl/status/statusor.h"

#include "core/storage/descriptor.h"
#include "core/storage/storage.h"

namespace tokenfeed {

// Files of this machine.
class Folder final : public Storage {
 public:
  // A storage of the files below `root`. The kernel resolves every path, and keeps it beneath the
  // root even if links change meanwhile. `label` is as for Storage::At.
  static absl::StatusOr<std::shared_ptr<const Storage>> Confined(const std::filesystem::path& root,
                                                                 std::string label);

  // A storage with no root, in which paths mean what they do to the shell.
  static std::shared_ptr<const Storage> Anywhere();

  // The returned file must not outlive this Folder.
  absl::StatusOr<std::unique_ptr<InputFile>> Open(const DataFile& file) const override;

 private:
  class ListedFile;
  using Paths = std::set<std::string>;

  Folder(std::filesystem::path given, std::filesystem::path real, std::string label)
      : Storage(std::move(label)), given_(std::move(given)), real_(std::move(real)) {}

  bool is_confined() const { return !real_.empty(); }

  absl::StatusOr<Found> Find(const std::string& pattern, bool is_glob,
                             Stamps& stamps) const override;

  absl::StatusOr<Descriptor> Resolve(const std::string& path, int flags) const;
  absl::StatusOr<Paths> Expand(const std::string& pattern, bool is_glob) const;
  absl::Status Match(const std::string& folder, const std::string& part, Paths& matches) const;

  std::filesystem::path given_;  // Absolute.
  std::filesystem::path real_;   // Without links.
};

// A file or a pipe that was not listed, and so cannot be found to have changed.
class DescriptorFile : public InputFile {
 public:
  // Offsets count from where the descriptor stands.
  explicit DescriptorFile(Descriptor descriptor)
      : descriptor_(std::move(descriptor)),
        start_(std::max<off_t>(0, lseek(descriptor_.get(), 0, SEEK_CUR))) {}

  absl::StatusOr<size_t> ReadAt(uint64_t offset, std::span<char> out) override;
  size_t read_bytes() const override { return 64 << 10; }
  absl::Status CheckUnchanged() override { return absl::OkStatus(); }

 private:
  Descriptor descriptor_;
  off_t start_;
};

}  // namespace tokenfeed
