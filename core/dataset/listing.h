#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "core/records/scan.h"
#include "core/storage/storage.h"

namespace tokenfeed {

// A data set's files, cut into numbered pieces without being opened. Immutable.
class Listing {
 public:
  // Lists the files that match `patterns`, retrying for a while if the storage is unavailable.
  // Fails as Storage::List does, and for a file of no known format.
  static absl::StatusOr<std::shared_ptr<const Listing>> Of(const Storage& storage,
                                                           std::span<const std::string> patterns,
                                                           uint64_t piece_bytes);

  std::span<const DataFile> files() const { return files_; }
  FileFormat format(size_t file) const { return formats_[file]; }
  uint64_t bytes() const { return bytes_; }

  // The number of pieces in all files. Each file has at least one.
  uint64_t pieces() const { return piece_ends_.empty() ? 0 : piece_ends_.back(); }
  // It is valid as long as the listing.
  FilePiece Piece(uint64_t number) const;

  // When the listing was made. Every read of its files comes later; see FileStamp::IsSettled.
  absl::Time time() const { return time_; }

 private:
  Listing() = default;

  std::vector<DataFile> files_;
  Buffer<FileFormat> formats_;
  Buffer<uint64_t> piece_ends_;  // For each file.
  uint64_t piece_bytes_ = 0;
  uint64_t bytes_ = 0;
  absl::Time time_;
};

}  // namespace tokenfeed
