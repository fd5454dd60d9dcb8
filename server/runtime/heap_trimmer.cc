#include "server/runtime/heap_trimmer.h"

#include <algorithm>

#include "server/runtime/process.h"

namespace tokenfeed::server {

void HeapTrimmer::Tend(uint64_t working_bytes) {
  constexpr uint64_t kKeptBytes = 128 << 20;  // With the program's code and stacks.
  constexpr uint64_t kCallsToFade = 256;
  constexpr uint64_t kCallsPerMeasure = 50;  // Measuring the heap holds up malloc.
  recent_bytes_ = std::max(working_bytes, recent_bytes_ - recent_bytes_ / kCallsToFade);
  const uint64_t resident = ResidentBytes();
  if (resident > ceiling_ || (++calls_ % kCallsPerMeasure == 0 &&
                              resident > HeapBytes() + kKeptBytes + 3 * recent_bytes_)) {
    TrimmedResidentBytes();
  }
}

}  // namespace tokenfeed::server
