// Heap memory that is charged to the work that asks for it. Buffer allocates this way, and the
// server has `new` do so too.

#pragma once

#include <cstddef>

namespace tokenfeed {

// Whoever answers for some work's memory. It must last until all that it was charged is refunded,
// which may be on any thread, and long after the work has ended.
class MemoryAccount {
 public:
  // Called before the memory is allocated. It refuses by throwing std::bad_alloc.
  virtual void Charge(size_t bytes) = 0;
  virtual void Refund(size_t bytes) noexcept = 0;

 protected:
  ~MemoryAccount() = default;
};

// As realloc, but it charges the account of the current WorkContext, if there is one, and throws
// std::bad_alloc rather than return null. `block` is null, or came from this function.
void* Reallocate(void* block, size_t bytes);
// Frees such a block, or does nothing with null.
void Free(void* block) noexcept;

// A charge for memory that a C library allocates by itself.
class Reservation {
 public:
  Reservation() = default;
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation();

  // Makes the charge `bytes` in all, to the current account. Throws std::bad_alloc if refused.
  void Resize(size_t bytes);

 private:
  MemoryAccount* account_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace tokenfeed
