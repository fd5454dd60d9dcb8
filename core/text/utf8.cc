#include "core/text/utf8.h"

#include <algorithm>

#include "simdjson.h"

#include "core/base/pacing.h"

namespace tokenfeed::utf8 {
namespace {

struct Sequence {
  size_t size;  // The bytes that fit the character so far; at least 1.
  bool complete;
  bool has_lead;
};

// Reads the sequence that begins `bytes`, by table 3-7 of the Unicode Standard.
Sequence ReadSequence(std::string_view bytes) {
  const auto lead = static_cast<uint8_t>(bytes[0]);
  if (lead < 0x80) return {1, true, true};
  if (lead < 0xC2 || lead > 0xF4) return {1, false, false};
  uint8_t low = 0x80;
  uint8_t high = 0xBF;
  if (lead == 0xE0) low = 0xA0;
  if (lead == 0xED) high = 0x9F;
  if (lead == 0xF0) low = 0x90;
  if (lead == 0xF4) high = 0x8F;
  const size_t wanted = SizeOf(bytes[0]);
  size_t size = 1;
  for (; size < std::min(wanted, bytes.size()); ++size, low = 0x80, high = 0xBF) {
    const auto byte = static_cast<uint8_t>(bytes[size]);
    if (byte < low || byte > high) break;
  }
  return {size, size == wanted, true};
}

}  // namespace

size_t CountChars(std::string_view text) {
  return text.size() - std::ranges::count_if(text, IsContinuation);
}

void Append(char32_t code, std::string& text) {
  const auto put = [&](char32_t byte) { text.push_back(static_cast<char>(byte)); };
  if (code < 0x80) {
    put(code);
    return;
  }
  if (code < 0x800) {
    put(0xC0 | code >> 6);
  } else {
    if (code < 0x10000) {
      put(0xE0 | code >> 12);
    } else {
      put(0xF0 | code >> 18);
      put(0x80 | (code >> 12 & 0x3F));
    }
    put(0x80 | (code >> 6 & 0x3F));
  }
  put(0x80 | (code & 0x3F));
}

std::string Encode(char32_t code) {
  std::string text;
  Append(code, text);
  return text;
}

bool IsValid(std::string_view bytes) {
  constexpr size_t kBytesInPart = 256 << 10;
  while (bytes.size() > kBytesInPart) {
    // No character has more than three continuation bytes, so a fourth makes the next part invalid.
    size_t end = kBytesInPart;
    while (end > kBytesInPart - 3 && IsContinuation(bytes[end])) --end;
    if (!simdjson::validate_utf8(bytes.substr(0, end))) return false;
    bytes.remove_prefix(end);
    Checkpoint();
  }
  return bytes.empty() || simdjson::validate_utf8(bytes.data(), bytes.size());
}

size_t ValidPrefix(std::string_view bytes) {
  size_t position = 0;
  while (position < bytes.size()) {
    CheckpointNear(position);
    const Sequence sequence = ReadSequence(bytes.substr(position));
    if (!sequence.complete) break;
    position += sequence.size;
  }
  return position;
}

size_t IncompleteSuffix(std::string_view bytes) {
  for (size_t size = 1; size <= std::min<size_t>(3, bytes.size()); ++size) {
    const Sequence sequence = ReadSequence(bytes.substr(bytes.size() - size));
    if (sequence.has_lead) return !sequence.complete && sequence.size == size ? size : 0;
  }
  return 0;
}

void AppendLossy(std::string_view bytes, std::string& text) {
  if (IsValid(bytes)) {
    PacedAppend(text, bytes);
    return;
  }
  while (!bytes.empty()) {
    CheckpointNear(bytes.size());
    const Sequence sequence = ReadSequence(bytes);
    PacedAppend(text, sequence.complete ? bytes.substr(0, sequence.size) : kReplacementCharacter);
    bytes.remove_prefix(sequence.size);
  }
}

}  // namespace tokenfeed::utf8
