#pragma once

#include <cstdint>
#include <string_view>

#include "core/base/buffer.h"

namespace tokenfeed {

// Finds places between two characters that no token spans. Cutting a word there cannot change its
// tokens, and gives fragments that recur far more often than the word. Thread-safe once filled.
class Fragmenter {
 public:
  virtual ~Fragmenter() = default;

  // Appends such positions inside non-empty `text`, in order.
  virtual void FindCuts(std::string_view text, Buffer<uint32_t>& cuts) const = 0;

  // Whether FindCuts is certain to cut at every seam (see AtSeam).
  virtual bool CutsAtSeams() const { return false; }
};

}  // namespace tokenfeed
