#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace tokenfeed {

// A fast hash that detects accidental changes, and is not cryptographic. With seed 0 and up to 4
// MiB it equals XXH3, except that no bytes hash to 0. Users' saved checkpoints depend on it, so it
// must never change.
uint64_t Hash64(std::span<const std::byte> bytes, uint64_t seed = 0);

inline uint64_t Hash64(std::string_view text, uint64_t seed = 0) {
  return Hash64(std::as_bytes(std::span(text)), seed);
}

}  // namespace tokenfeed
