// What this process is using. Each function asks the system again; nothing is cached.

#pragma once

#include <cstdint>

namespace tokenfeed::server {

// The bytes that malloc has handed out and that are not yet freed. Measuring takes longer the more
// fragmented the heap is.
uint64_t HeapBytes();
uint64_t ResidentBytes();
uint64_t OpenDescriptors();
double CpuSeconds();

// Has malloc return what freed memory it can to the system, and then returns ResidentBytes.
uint64_t TrimmedResidentBytes();

// Raises the soft limit on open file descriptors to the hard limit.
void RaiseDescriptorLimit();

}  // namespace tokenfeed::server
