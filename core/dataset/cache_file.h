// A file of the cache: arrays of bytes, and a header that says where they lie.
//
// On disk it is blocks of 1 KiB, each with a checksum that also covers its place and its file. So a
// reader verifies just what it reads, and a writer need not wait for the disk. The file is read
// rather than mapped, since a mapping that is cut short would kill the process.

#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"

#include "core/base/buffer.h"
#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/dataset/cache_folder.h"

namespace tokenfeed {

// Where an array lies in a file.
template <typename T>
struct Stored {
  uint64_t position = 0;
  uint64_t size = 0;  // In elements.
};

// Immutable. Reading passes checkpoints.
class CacheFile {
 public:
  static constexpr size_t kBlockBytes = 1024;
  static constexpr size_t kPayloadBytes = kBlockBytes - sizeof(uint64_t);

  // Nothing if the file is missing, or its end is damaged.
  static std::optional<CacheFile> Open(const CacheFolder& folder, const std::string& name);

  template <typename Header>
  Header header() const {
    Header header;
    std::memcpy(static_cast<void*>(&header), trailer_.header.data(), sizeof(header));
    return header;
  }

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

  // The last block's payload.
  struct Trailer {
    uint64_t salt = 0;  // Tells this file's blocks from those of any other.
    std::array<std::byte, kPayloadBytes - sizeof(uint64_t)> header = {};
  };

  CacheFile(HeldFile file, const Trailer& trailer) : file_(std::move(file)), trailer_(trailer) {}

  HeldFile file_;
  Trailer trailer_;
};

// A file that is being written. Nobody sees it before Commit, and without that it is removed. After
// an error or an exception it may have a hole, and must not be committed.
class CacheDraft {
 public:
  // `folder` must outlive the draft.
  static absl::StatusOr<std::unique_ptr<CacheDraft>> Create(const CacheFolder& folder);
  ~CacheDraft() { file_.Remove(); }

  // Returns the position of `bytes`. Thread-safe.
  absl::StatusOr<uint64_t> Append(std::span<const std::byte> bytes);

  // Writes the results of `size` calls of `next()`. Nothing else may be appended meanwhile.
  template <typename Next, typename T = std::invoke_result_t<Next>>
  absl::StatusOr<Stored<T>> AppendArray(uint64_t size, Next next) {
    constexpr uint64_t kAtOnce = 16 * CacheFile::kPayloadBytes;  // Whole blocks, so no gaps.
    Stored<T> array{.size = size};
    Buffer<T> part;
    for (uint64_t done = 0; done < size; done += part.size()) {
      part.resize(std::min(kAtOnce, size - done));
      PacedForEach<1024>(part, [&](T& element) { element = next(); });
      TF_ASSIGN_OR_RETURN(const uint64_t position, Append(std::as_bytes(std::span(part))));
      if (done == 0) array.position = position;
    }
    return array;
  }

  // Puts the file in the place of any other of that name.
  template <typename Header>
  absl::StatusOr<CacheFile> Commit(const std::string& name, const Header& header) {
    static_assert(std::is_trivially_copyable_v<Header> &&
                  sizeof(Header) <= sizeof(trailer_.header));
    std::memcpy(trailer_.header.data(), &header, sizeof(header));
    return Commit(name);
  }

 private:
  explicit CacheDraft(const CacheFolder& folder) : folder_(folder) {}

  absl::StatusOr<CacheFile> Commit(const std::string& name);
  absl::StatusOr<uint64_t> Write(std::span<const std::byte> bytes, uint64_t salt);
  absl::StatusOr<uint64_t> Reserve(uint64_t blocks);

  const CacheFolder& folder_;
  HeldFile file_;
  CacheFile::Trailer trailer_;
  absl::Mutex mutex_;
  uint64_t blocks_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t claimed_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace tokenfeed
