#include "core/base/memory.h"

#include <malloc.h>

#include <algorithm>

namespace tokenfeed {

void KeepFreedMemory(size_t max_bytes) {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);  // The most that glibc allows.
  mallopt(M_TRIM_THRESHOLD, static_cast<int>(std::min<size_t>(max_bytes, 64 << 20)));
}

}  // namespace tokenfeed
