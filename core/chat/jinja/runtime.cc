#include "core/chat/jinja/runtime.h"

#include <algorithm>

#include "core/base/pacing.h"

namespace tokenfeed::jinja {

void Runtime::Reset(size_t input_bytes) {
  arena_.Rewind({});
  ownership_.Reset(0);
  steps_ = 0;
  read_clock_ = false;
  max_steps_ = 20'000'000 + 1000 * input_bytes;
  max_bytes_ = (size_t{128} << 20) + 64 * input_bytes;
  max_text_bytes_ = std::min((size_t{16} << 20) + 16 * input_bytes, size_t{1} << 30);
}

std::string_view Runtime::Copy(std::string_view text) {
  CheckTextSize(text.size());
  char* const copy = Allocate<char>(text.size());
  PacedCopy(text, copy);
  return {copy, text.size()};
}

void Runtime::Exceed(std::string_view what, size_t limit) {
  throw Failure(Failure::Kind::kLimit,
                InvalidArgument("it passes the limit of %d %s", limit, what));
}

}  // namespace tokenfeed::jinja
