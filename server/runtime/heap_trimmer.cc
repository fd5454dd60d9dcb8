#include "server/runtime/heap_trimmer.h"

#include <malloc.h>

#include <algorithm>

#include "core/base/memory.h"
#include "server/runtime/process.h"

namespace tokenfeed::server {

// malloc_trim spares the top of every arena but the first. Only the threshold bounds those.
void HeapTrimmer::BoundArenas(uint64_t max_memory) {
  // A freed buffer is used again only by its arena's threads, so with many arenas, large requests
  // and replies are mostly faulted in afresh. Small blocks seldom need an arena's lock.
  constexpr int kArenas = 8;
  mallopt(M_ARENA_MAX, kArenas);
  KeepFreedMemory(max_memory / 32 / kArenas);
}

uint64_t HeapTrimmer::Tend(uint64_t working_bytes) {
  constexpr uint64_t kKeptBytes = 128 << 20;  // With the program's code and stacks.
  constexpr uint64_t kCallsToFade = 256;
  constexpr uint64_t kCallsPerMeasure = 50;  // Measuring the heap holds up malloc.
  recent_bytes_ = std::max(working_bytes, recent_bytes_ - recent_bytes_ / kCallsToFade);
  uint64_t resident = ResidentBytes();
  if (resident > ceiling_ || (++calls_ % kCallsPerMeasure == 0 &&
                              resident > HeapBytes() + kKeptBytes + 3 * recent_bytes_)) {
    resident = TrimmedResidentBytes();
  }
  return resident > ceiling_ ? resident : 0;
}

}  // namespace tokenfeed::server
