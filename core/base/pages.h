#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace tokenfeed {

// Zeroed, page-aligned memory for a large table that is read at random. It asks for huge pages,
// without which most probes would miss the TLB.
class Pages {
 public:
  // `size` must be positive.
  explicit Pages(size_t size);

  template <typename T>
  std::span<T> As() const {
    return {static_cast<T*>(memory_.get()), memory_.get_deleter().size / sizeof(T)};
  }

 private:
  struct Unmap {
    size_t size;
    void operator()(void* memory) const;
  };

  std::unique_ptr<void, Unmap> memory_;
};

}  // namespace tokenfeed
