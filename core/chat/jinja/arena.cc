#include "core/chat/jinja/arena.h"

#include <algorithm>

namespace tokenfeed::jinja {

void Arena::OpenBlock(size_t bytes) {
  constexpr size_t kLeastBlockBytes = 32 << 10;
  const size_t index = top_.blocks;
  if (index == blocks_.size() || blocks_[index].size < bytes) {
    blocks_.resize(index);
    const size_t size = std::max(bytes, kLeastBlockBytes);
    const size_t before = index == 0 ? 0 : blocks_.back().bytes_before + blocks_.back().size;
    // NOLINTNEXTLINE(modernize-avoid-c-arrays)
    blocks_.push_back({std::make_unique_for_overwrite<std::byte[]>(size), size, before});
  }
  top_ = {index + 1, 0};
}

}  // namespace tokenfeed::jinja
