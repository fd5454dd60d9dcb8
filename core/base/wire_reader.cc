#include "core/base/wire_reader.h"

#include <bit>
#include <cstring>

namespace tokenfeed {

static_assert(std::endian::native == std::endian::little,
              "Wire formats, tensors and cache keys are all read and written as little-endian.");

std::optional<WireField> WireReader::Next() {
  if (damaged_ || rest_.empty()) return std::nullopt;
  const std::string_view start = rest_;
  const uint64_t tag = TakeVarint();
  WireField field{.number = static_cast<uint32_t>(tag >> 3),
                  .type = static_cast<WireField::Type>(tag & 7)};
  switch (field.type) {
    case WireField::Type::kVarint:
      field.integer = TakeVarint();
      break;
    case WireField::Type::kBytes:
      field.bytes = Take(TakeVarint());
      break;
    case WireField::Type::kFixed32:
    case WireField::Type::kFixed64: {
      const std::string_view bytes = Take(field.type == WireField::Type::kFixed32 ? 4 : 8);
      std::memcpy(&field.integer, bytes.data(), bytes.size());
      break;
    }
    default:
      damaged_ = true;
  }
  damaged_ = damaged_ || field.number == 0 || tag > UINT32_MAX;
  if (damaged_) return std::nullopt;
  field.whole = start.substr(0, start.size() - rest_.size());
  return field;
}

std::optional<uint64_t> WireReader::NextVarint() {
  if (damaged_ || rest_.empty()) return std::nullopt;
  const uint64_t value = TakeVarint();
  return damaged_ ? std::nullopt : std::optional(value);
}

std::string_view WireReader::Take(uint64_t size) {
  damaged_ = damaged_ || size > rest_.size();
  const std::string_view taken = rest_.substr(0, size);
  rest_.remove_prefix(taken.size());
  return taken;
}

uint64_t WireReader::TakeVarint() {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  damaged_ = true;
  return 0;
}

}  // namespace tokenfeed
