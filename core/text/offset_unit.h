#pragma once

#include <span>
#include <string_view>

#include "core/text/span.h"

namespace tokenfeed {

// What an offset into a text counts.
enum class OffsetUnit { kCodePoints, kUtf8Bytes, kUtf16Units };

// The length of valid UTF-8 `text` in `unit`.
uint32_t LengthIn(OffsetUnit unit, std::string_view text);

// Turns `spans` of the bytes of `text`, which lie on character boundaries, into spans of `unit`.
void ConvertOffsets(OffsetUnit unit, std::string_view text, std::span<Span> spans);

}  // namespace tokenfeed
