#pragma once

namespace tokenfeed {

// Tells malloc to reuse large blocks rather than map and unmap each one. Otherwise the page faults
// on a request's buffers cost about as much as tokenizing it. It affects the whole process, so it
// is for main() to call.
void KeepFreedMemory();

}  // namespace tokenfeed
