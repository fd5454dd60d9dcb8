#pragma once

#include <cstdint>

namespace tokenfeed::server {

// Gives freed memory back to the system, as each of malloc's arenas would otherwise stay at its own
// peak. A busy server keeps what it is about to use again, since faulting that in costs up to a
// quarter of its time. Not thread-safe.
class HeapTrimmer {
 public:
  // Sets up malloc, before the server's threads start, so that what it will not give back even when
  // asked is a small part of `max_memory`.
  static void BoundArenas(uint64_t max_memory);

  // Above `ceiling` resident bytes, nothing is kept.
  explicit HeapTrimmer(uint64_t ceiling) : ceiling_(ceiling) {}

  // Trims the heap if that is due. It is called about every 10 ms, with the memory that calls hold
  // now as `working_bytes`. Returns the process's resident bytes if they are above the ceiling even
  // after trimming, and otherwise 0.
  uint64_t Tend(uint64_t working_bytes);

 private:
  uint64_t ceiling_;
  uint64_t recent_bytes_ = 0;  // A peak of `working_bytes` that fades.
  uint64_t calls_ = 0;
};

}  // namespace tokenfeed::server
