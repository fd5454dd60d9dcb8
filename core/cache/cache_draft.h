#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <type_traits>

#include "absl/synchronization/mutex.h"

#include "core/base/pacing.h"
#include "core/cache/cache_file.h"

namespace tokenfeed {

// A file of the cache that is being written. Nobody sees it before Commit, and without that it is
// removed. Writing does not fail: what the disk does not take stays in memory, and the file then
// lasts only as long as this process reads it. After an exception it must not be committed.
class CacheDraft {
 public:
  // `folder` must outlive the draft.
  explicit CacheDraft(CacheFolder& folder);

  // Returns the position of `bytes`. Thread-safe.
  uint64_t Append(std::span<const std::byte> bytes) { return Write(bytes, file_->trailer_.salt); }

  // Writes the results of `size` calls of `next()`. Nothing else may be appended meanwhile.
  template <typename Next, typename T = std::invoke_result_t<Next>>
  Stored<T> AppendArray(uint64_t size, Next next) {
    constexpr uint64_t kAtOnce = 16 * CacheBlock::kPayloadBytes;  // Whole blocks, so no gaps.
    Stored<T> array{.size = size};
    Buffer<T> part;
    for (uint64_t done = 0; done < size; done += part.size()) {
      part.resize(std::min(kAtOnce, size - done));
      PacedForEach<1024>(part, [&](T& element) { element = next(); });
      const uint64_t position = Append(std::as_bytes(std::span(part)));
      if (done == 0) array.position = position;
    }
    return array;
  }

  // Puts the file in the place of any other of that name.
  template <typename Header>
  std::shared_ptr<const CacheFile> Commit(const std::string& name, const Header& header) {
    static_assert(std::is_trivially_copyable_v<Header> &&
                  sizeof(Header) <= sizeof(CacheTrailer::header));
    std::memcpy(file_->trailer_.header.data(), &header, sizeof(header));
    return Commit(name);
  }

 private:
  std::shared_ptr<const CacheFile> Commit(const std::string& name);
  uint64_t Write(std::span<const std::byte> bytes, uint64_t salt);
  void Put(uint64_t first, std::span<const CacheBlock> blocks);
  void SpillFrom(const absl::Status& cause);

  CacheFolder& folder_;
  std::shared_ptr<CacheFile> file_;
  std::atomic<uint64_t> blocks_ = 0;
  std::atomic<bool> is_spilling_ = false;
  std::atomic<bool> has_disk_blocks_ = false;
  absl::Mutex spill_mutex_;
};

}  // namespace tokenfeed
