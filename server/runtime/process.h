// What this process is using. Each is asked of the system anew.

#pragma once

#include <cstdint>

namespace tokenfeed::server {

// Allocated and not yet freed. It takes longer the more fragmented the heap is.
uint64_t HeapBytes();
uint64_t ResidentBytes();
uint64_t OpenDescriptors();
double CpuSeconds();

}  // namespace tokenfeed::server
