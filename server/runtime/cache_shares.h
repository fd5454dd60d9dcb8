// How one budget for word caches is divided among tokenizers.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace tokenfeed::server {

struct CacheBudget {
  // With no `given` size: 32 MiB for each tokenizer, up to 512 MiB and an eighth of `max_memory` in
  // all.
  static CacheBudget For(std::optional<uint64_t> given, uint64_t max_memory);

  uint64_t total = 0;
  uint64_t least = 0;  // For one tokenizer, if the total allows.
  uint64_t most = 0;
};

struct CacheUse {
  double words = 0;    // Looked up lately.
  uint64_t bytes = 0;  // What it has now.
};

// The bytes for each tokenizer. If not all can have the most, the shares follow their use to within
// a few doublings. A new size costs a cache its content, so one is changed only for a clear gain.
std::vector<uint64_t> ShareCaches(const CacheBudget& budget, std::span<const CacheUse> uses);

}  // namespace tokenfeed::server
