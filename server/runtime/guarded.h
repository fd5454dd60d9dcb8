#pragma once

#include <exception>
#include <new>

#include "core/base/status.h"

namespace tokenfeed::server {

// The Status or StatusOr that `work()` returns, or an error for what it throws.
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
