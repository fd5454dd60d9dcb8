#pragma once

#include <cstddef>
#include <string_view>

#include "core/base/work_context.h"

namespace tokenfeed::server {

// Copies `bytes` to `out`, with a checkpoint about every half millisecond, so that a long copy can
// be paused.
inline void CopyInSteps(std::string_view bytes, char* out) {
  constexpr size_t kStepBytes = 1 << 20;
  for (size_t done = 0; done < bytes.size(); done += kStepBytes) {
    Checkpoint();
    bytes.copy(out + done, kStepBytes, done);
  }
}

}  // namespace tokenfeed::server
