// What this process is using, which is asked of the system anew each time.

#pragma once

#include <cstdint>

namespace tokenfeed::server {

// Allocated and not yet freed. It takes longer the more fragmented the heap is.
uint64_t HeapBytes();
uint64_t ResidentBytes();
uint64_t OpenDescriptors();
double CpuSeconds();

// ResidentBytes, once all freed memory has been given back to the system.
uint64_t TrimmedResidentBytes();

// As many descriptors as the system lets this process have.
void RaiseDescriptorLimit();

}  // namespace tokenfeed::server
