#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace tokenfeed::jinja {

// Memory that is handed out in order and taken back in reverse. No destructor is run on it.
class Arena {
 public:
  struct Mark {
    size_t blocks = 0;
    size_t used = 0;
  };

  // Aligned for any type.
  void* Allocate(size_t bytes) {
    bytes = (bytes + kAlignment - 1) & ~(kAlignment - 1);
    if (top_.blocks == 0 || bytes > blocks_[top_.blocks - 1].size - top_.used) [[unlikely]]
      OpenBlock(bytes);
    void* const memory = blocks_[top_.blocks - 1].memory.get() + top_.used;
    top_.used += bytes;
    return memory;
  }

  Mark mark() const { return top_; }
  // Takes back all that was handed out since `mark` was taken.
  void Rewind(Mark mark) { top_ = mark; }

  size_t bytes_in_use() const {
    return top_.blocks == 0 ? 0 : blocks_[top_.blocks - 1].bytes_before + top_.used;
  }

 private:
  static constexpr size_t kAlignment = 16;

  struct Block {
    std::unique_ptr<std::byte[]> memory;  // NOLINT(modernize-avoid-c-arrays)
    size_t size = 0;
    size_t bytes_before = 0;
  };

  void OpenBlock(size_t bytes);

  std::vector<Block> blocks_;  // Those from top_.blocks on are spare.
  Mark top_;
};

}  // namespace tokenfeed::jinja
