// Has `new` charge the account of the work that calls it, so that no container's memory escapes the
// ledger. The forms for over-aligned types stay the standard library's, and go uncharged.

#include <cstddef>
#include <new>

#include "core/base/allocation.h"

namespace {

void* TryAllocate(size_t bytes) noexcept {
  try {
    return tokenfeed::Reallocate(nullptr, bytes);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void* operator new(size_t bytes) { return tokenfeed::Reallocate(nullptr, bytes); }
void* operator new[](size_t bytes) { return tokenfeed::Reallocate(nullptr, bytes); }
void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return TryAllocate(bytes);
}
void* operator new[](size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return TryAllocate(bytes);
}

void operator delete(void* block) noexcept { tokenfeed::Free(block); }
void operator delete[](void* block) noexcept { tokenfeed::Free(block); }
void operator delete(void* block, size_t /*bytes*/) noexcept { tokenfeed::Free(block); }
void operator delete[](void* block, size_t /*bytes*/) noexcept { tokenfeed::Free(block); }
void operator delete(void* block, const std::nothrow_t& /*tag*/) noexcept {
  tokenfeed::Free(block);
}
void operator delete[](void* block, const std::nothrow_t& /*tag*/) noexcept {
  tokenfeed::Free(block);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
