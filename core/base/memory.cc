#include "core/base/memory.h"

#include <malloc.h>

namespace tokenfeed {

void KeepFreedMemory() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);  // The most that glibc allows.
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

}  // namespace tokenfeed
