#include "core/text/json_parser.h"

#include <algorithm>
#include <new>
#include <optional>

#include "core/base/work_context.h"

namespace tokenfeed {

static_assert(JsonParser::kPadding >= simdjson::SIMDJSON_PADDING);

simdjson::simdjson_result<simdjson::ondemand::document> JsonParser::Iterate(std::string_view text) {
  // The library would allocate anew for each text that is longer than all before.
  if (text.size() >= parser_.capacity()) {
    constexpr size_t kBytesPerByte = 6;
    const size_t capacity = text.size() + std::min(text.size(), kLongTextBytes) + kPadding;
    memory_.Resize(kBytesPerByte * capacity);
    // simdjson does not notice if its first allocation fails. So the memory is reserved above,
    // where a refusal can throw, and is allocated here without a charge.
    const WorkContext::Scope uncharged(nullptr);
    if (parser_.allocate(capacity) != simdjson::SUCCESS) throw std::bad_alloc();
  }
  std::optional<BlockingCall> long_call;
  if (text.size() > kLongTextBytes) long_call.emplace();
  return parser_.iterate(text.data(), text.size(), text.size() + kPadding);
}

}  // namespace tokenfeed
