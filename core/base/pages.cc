#include "core/base/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <new>

namespace tokenfeed {
namespace {

void* MapAligned(size_t size) {
  constexpr size_t kHugePage = size_t{2} << 20;
  const size_t page = getpagesize();
  size = (size + page - 1) / page * page;
  size_t space = size + kHugePage;
  void* mapped = mmap(nullptr, space, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  void* aligned = mapped;
  std::align(kHugePage, size, aligned, space);
  if (aligned != mapped) munmap(mapped, size + kHugePage - space);
  munmap(static_cast<char*>(aligned) + size, space - size);
  madvise(aligned, size, MADV_HUGEPAGE);
  return aligned;
}

}  // namespace

Pages::Pages(size_t size) : memory_(MapAligned(size), Unmap{size}) {}

void Pages::Unmap::operator()(void* memory) const { munmap(memory, size); }

}  // namespace tokenfeed
