// A file of the cache: arrays of bytes, and a header that says where they lie. It is read rather
// than mapped, since a mapping that is cut short would kill the process.

#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"

#include "core/base/buffer.h"
#include "core/base/status.h"
#include "core/cache/blocks.h"
#include "core/cache/cache_folder.h"

namespace tokenfeed {

// Where an array lies in a file.
template <typename T>
struct Stored {
  uint64_t position = 0;
  uint64_t size = 0;  // In elements.
};

// Immutable. Reading passes checkpoints.
//
// A data set may have more files than a process has descriptors. Those beyond a quarter of its
// limit are opened for each read, and count as damaged if they have gone by then.
class CacheFile {
 public:
  // Marks the file as lately used. Null if it is missing, or its end is damaged.
  static std::shared_ptr<const CacheFile> Find(CacheFolder& folder, const std::string& name);

  CacheFile(const CacheFile&) = delete;
  CacheFile& operator=(const CacheFile&) = delete;
  ~CacheFile();

  template <typename Header>
  Header header() const {
    Header header;
    std::memcpy(static_cast<void*>(&header), trailer_.header.data(), sizeof(header));
    return header;
  }

  // Tells this file from any other that had its name.
  uint64_t salt() const { return trailer_.salt; }

  // Whether a read has failed.
  bool is_damaged() const { return damaged_; }

  // These fail with DATA_LOSS at damage, and then remove the file from the cache.

  absl::Status Read(uint64_t position, std::span<std::byte> out) const;

  template <typename T>
  absl::StatusOr<T> At(Stored<T> array, uint64_t index) const {
    T element;
    TF_RETURN_IF_ERROR(
        Read(array.position + index * sizeof(T), std::as_writable_bytes(std::span(&element, 1))));
    return element;
  }

  // Appends `count` elements, from `first` on, to `out`.
  template <typename T>
  absl::Status Append(Stored<T> array, uint64_t first, size_t count, Buffer<T>& out) const {
    return Read(array.position + first * sizeof(T),
                std::as_writable_bytes(std::span(out.Extend(count), count)));
  }

 private:
  friend class CacheDraft;

  CacheFile() = default;

  // Closes the descriptor if too many cache files are open; Read then opens the file each time.
  // Call it only for a file that can be opened by its name.
  void CloseIfTooMany();

  HeldFile file_;
  SpiltBlocks spilt_;
  CacheTrailer trailer_;
  bool is_draft_ = false;    // It was never renamed into place, so the destructor deletes it.
  bool is_counted_ = false;  // Among those that stay open.
  bool is_closed_ = false;
  mutable std::atomic<bool> damaged_ = false;
};

}  // namespace tokenfeed
