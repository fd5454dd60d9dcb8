// How a file of the cache is laid out: in blocks of 1 KiB, each with a checksum that also covers
// its place and its file. So a reader verifies just what it reads, and a writer need not wait for
// the disk.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "core/base/buffer.h"
#include "core/cache/held_file.h"

namespace tokenfeed {

struct CacheBlock {
  static constexpr size_t kBytes = 1024;
  static constexpr size_t kPayloadBytes = kBytes - sizeof(uint64_t);
  // The most that are read or written with one call.
  static constexpr size_t kAtOnce = 128;

  std::array<std::byte, kPayloadBytes> payload;
  uint64_t checksum;
};
static_assert(sizeof(CacheBlock) == CacheBlock::kBytes);

// The start of a file's last block.
struct CacheTrailer {
  uint64_t salt = 0;  // Tells this file's blocks from those of any other.
  std::array<std::byte, 128> header = {};
};

// The runs of blocks that could not be written to the disk, by the number of their first.
using SpiltBlocks = std::map<uint64_t, Buffer<CacheBlock>>;

// The salt for the trailer block of the file `name`. A block's checksum covers its salt and its
// number, so a trailer that verifies shows that the file has the right name and size.
uint64_t SaltOf(const std::string& name);

// Fills `blocks` from the start of `bytes`, pads them with zeros, and sets their checksums as for
// block numbers from `first` on. Returns the bytes that did not fit.
std::span<const std::byte> Seal(std::span<const std::byte> bytes, uint64_t salt, uint64_t first,
                                std::span<CacheBlock> blocks);

absl::Status WriteBlocks(const Descriptor& file, uint64_t first,
                         std::span<const CacheBlock> blocks);

// Whether all of `out` could be read and verified. `position` counts payload bytes. It passes
// checkpoints.
bool ReadVerified(const Descriptor& file, const SpiltBlocks& spilt, uint64_t salt,
                  uint64_t position, std::span<std::byte> out);

}  // namespace tokenfeed
