#include "core/cache/blocks.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "core/cache/hash64.h"
#include "core/storage/waiting.h"

namespace tokenfeed {
namespace {

constexpr size_t kPayloadBytes = CacheBlock::kPayloadBytes;

off_t OffsetOf(uint64_t block) { return static_cast<off_t>(block * CacheBlock::kBytes); }

// Some of the blocks from `first` on, perhaps in `room`. None if they cannot be read.
std::span<const CacheBlock> Fetch(const Descriptor& file, const SpiltBlocks& spilt, uint64_t first,
                                  std::span<CacheBlock> room) {
  const auto after = spilt.upper_bound(first);
  if (after != spilt.begin()) {
    const auto& [start, run] = *std::prev(after);
    if (first - start < run.size()) return std::span(run).subspan(first - start);
  }
  if (after != spilt.end())
    room = room.first(std::min<uint64_t>(room.size(), after->first - first));
  const ssize_t got = Blocking([&] {
    return TEMP_FAILURE_RETRY(pread(file.get(), room.data(), room.size_bytes(), OffsetOf(first)));
  });
  return room.first(std::max<ssize_t>(got, 0) / CacheBlock::kBytes);
}

}  // namespace

uint64_t SaltOf(const std::string& name) { return Hash64(name); }

std::span<const std::byte> Seal(std::span<const std::byte> bytes, uint64_t salt, uint64_t first,
                                std::span<CacheBlock> blocks) {
  for (CacheBlock& block : blocks) {
    const size_t size = std::min(kPayloadBytes, bytes.size());
    std::fill(std::copy_n(bytes.data(), size, block.payload.begin()), block.payload.end(),
              std::byte{0});
    block.checksum = Hash64(block.payload, salt + first++);
    bytes = bytes.subspan(size);
  }
  return bytes;
}

absl::Status WriteBlocks(const Descriptor& file, uint64_t first,
                         std::span<const CacheBlock> blocks) {
  const BlockingCall waiting;
  off_t offset = OffsetOf(first);
  for (std::span<const std::byte> bytes = std::as_bytes(blocks); !bytes.empty();) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pwrite(file.get(), bytes.data(), bytes.size(), offset));
    if (count < 0) return CacheError(errno);
    bytes = bytes.subspan(count);
    offset += count;
  }
  return absl::OkStatus();
}

bool ReadVerified(const Descriptor& file, const SpiltBlocks& spilt, uint64_t salt,
                  uint64_t position, std::span<std::byte> out) {
  std::array<CacheBlock, CacheBlock::kAtOnce> room;
  uint64_t number = position / kPayloadBytes;
  size_t skip = position % kPayloadBytes;
  while (!out.empty()) {
    const size_t count = std::min((skip + out.size() - 1) / kPayloadBytes + 1, room.size());
    const std::span<const CacheBlock> blocks =
        Fetch(file, spilt, number, std::span(room).first(count));
    Checkpoint();
    if (blocks.empty()) return false;
    for (const CacheBlock& block : blocks.first(std::min(count, blocks.size()))) {
      if (block.checksum != Hash64(block.payload, salt + number++)) return false;
      const size_t size = std::min(kPayloadBytes - skip, out.size());
      std::memcpy(out.data(), &block.payload[std::exchange(skip, 0)], size);
      out = out.subspan(size);
    }
  }
  return true;
}

}  // namespace tokenfeed
