#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

#include "core/base/allocation.h"
#include "core/base/work_context.h"

namespace tokenfeed {

// A growable array for hot loops. Unlike std::vector it leaves new elements uninitialized, and lets
// a loop write through a plain pointer into room that it reserved:
//
//   uint32_t* out = ids.Room(at_most);
//   while (...) *out++ = id;
//   ids.SetEnd(out);
//
// Growing a buffer that holds more than kBytesCopiedAtOnce may call Checkpoint, and so may pause or
// throw Interrupted.
template <typename T>
  requires std::is_trivially_copyable_v<T>
class Buffer {
 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  static constexpr size_t kBytesCopiedAtOnce = size_t{1} << 20;

  Buffer() = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  ~Buffer() { Free(data_); }

  size_t size() const { return size_; }
  size_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  const T* begin() const { return data_; }
  T* end() { return data_ + size_; }
  const T* end() const { return data_ + size_; }
  T& operator[](size_t index) { return data_[index]; }
  const T& operator[](size_t index) const { return data_[index]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }

  // Returns end(), with room for `count` elements after it. Growing invalidates pointers.
  T* Room(size_t count) {
    if (count > capacity_ - size_) [[unlikely]]
      Grow(size_ + count);
    return end();
  }

  // Sets the size so that the buffer ends at `end`, which must point into its elements or into the
  // space that Room reserved.
  void SetEnd(const T* end) { size_ = end - data_; }

  // Adds `count` uninitialized elements and returns the first.
  T* Extend(size_t count) {
    T* first = Room(count);
    size_ += count;
    return first;
  }

  void Append(std::span<const T> values) {
    if (!values.empty()) std::memcpy(Extend(values.size()), values.data(), values.size_bytes());
  }
  void Append(size_t count, T value) { std::fill_n(Extend(count), count, value); }
  void push_back(T value) { *Extend(1) = value; }

  void resize(size_t size) {
    if (size > size_) Room(size - size_);
    size_ = size;
  }
  void clear() { size_ = 0; }

  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  // Capacity doubles up to 32 MiB, and then grows by a quarter: unused capacity counts against the
  // memory budget, and growing often is cheap there, as realloc remaps large blocks.
  [[gnu::noinline]] void Grow(size_t needed) {
    constexpr size_t kLarge = (size_t{32} << 20) / sizeof(T);
    const size_t capacity =
        std::max(needed, capacity_ + (capacity_ < kLarge ? capacity_ : capacity_ / 4));
    // Between these sizes realloc may copy the block, which would take too long without a
    // checkpoint.
    const size_t bytes = capacity_ * sizeof(T);
    if (bytes > (size_t{4} << 20) && bytes < (size_t{64} << 20) &&
        WorkContext::current() != nullptr) {
      MoveInParts(capacity);
      return;
    }
    data_ = static_cast<T*>(Reallocate(data_, capacity * sizeof(T)));
    capacity_ = capacity;
  }

  void MoveInParts(size_t capacity) {
    constexpr size_t kPart = kBytesCopiedAtOnce / sizeof(T);
    Buffer larger;
    larger.Room(capacity);
    for (size_t first = 0; first < size_; first += kPart) {
      if (first > 0) Checkpoint();
      larger.Append({data_ + first, std::min(kPart, size_ - first)});
    }
    swap(larger);
  }

  T* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace tokenfeed
