#pragma once

#include <simdjson.h>

#include <cstddef>
#include <string_view>

#include "core/base/allocation.h"

namespace tokenfeed {

// Wraps simdjson's On-Demand parser so that its memory is charged to the current work, which may be
// refused it. Not thread-safe.
class JsonParser {
 public:
  // This many bytes after a text must be readable.
  static constexpr size_t kPadding = 64;
  // The parser cannot be paused, and takes about a millisecond for a text of this size.
  static constexpr size_t kLongTextBytes = 512 << 10;

  // The document, and the strings that are read from it, last until the next call. Throws
  // std::bad_alloc.
  simdjson::simdjson_result<simdjson::ondemand::document> Iterate(std::string_view text);

 private:
  simdjson::ondemand::parser parser_;
  Reservation memory_;
};

}  // namespace tokenfeed
