#pragma once

#include <cstddef>

#include "core/tokenizer/encoder.h"

namespace tokenfeed {

// An encoder with word caches of its own.
class SoloEncoder : public Encoder {
 public:
  SoloEncoder(const Tokenizer& tokenizer, size_t cache_bytes)
      : Encoder(tokenizer), caches_(cache_bytes) {
    UseCaches(caches_);
  }

 private:
  WordCaches caches_;
};

}  // namespace tokenfeed
