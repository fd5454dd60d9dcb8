#pragma once

#include <cstddef>
#include <cstdint>

namespace tokenfeed {

// Tells malloc to reuse large blocks rather than map and unmap each one. Otherwise the page faults
// on a request's buffers cost about as much as tokenizing it. It affects the whole process, so it
// is for main() to call. No arena keeps more than `max_bytes` free at its top.
void KeepFreedMemory(size_t max_bytes = SIZE_MAX);

}  // namespace tokenfeed
