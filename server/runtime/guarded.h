#pragma once

#include <exception>
#include <new>

#include "core/base/status.h"

namespace tokenfeed::server {

// Returns the Status or StatusOr that `work()` returns. If it throws, std::bad_alloc becomes
// RESOURCE_EXHAUSTED, and any other std::exception becomes INTERNAL.
template <typename Work>
auto Guarded(Work&& work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  } catch (const std::exception& error) {
    return absl::InternalError(error.what());
  }
}

}  // namespace tokenfeed::server
