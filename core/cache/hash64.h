#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace tokenfeed {

// Without a seed and up to 4 MiB, this is XXH3, but 0 for no bytes. It guards against accidents, at
// many GB a second. Checkpoints depend on it, so it must never change.
uint64_t Hash64(std::span<const std::byte> bytes, uint64_t seed = 0);

inline uint64_t Hash64(std::string_view text, uint64_t seed = 0) {
  return Hash64(std::as_bytes(std::span(text)), seed);
}

}  // namespace tokenfeed
