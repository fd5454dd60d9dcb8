#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tokenfeed {

// A set of byte values, laid out for vector table look-ups.
class ByteSet {
 public:
  constexpr ByteSet() = default;
  constexpr explicit ByteSet(std::string_view bytes) {
    for (const char byte : bytes) Add(byte);
  }

  static constexpr ByteSet Range(uint8_t first, uint8_t last) {
    ByteSet set;
    for (unsigned byte = first; byte <= last; ++byte) set.Add(byte);
    return set;
  }

  constexpr void Add(uint8_t byte) { rows_[Row(byte)] |= Bit(byte); }
  constexpr bool Contains(uint8_t byte) const { return (rows_[Row(byte)] & Bit(byte)) != 0; }

  constexpr ByteSet operator|(ByteSet other) const {
    for (size_t i = 0; i < rows_.size(); ++i) other.rows_[i] |= rows_[i];
    return other;
  }

  // Two tables of 16, for bytes below 0x80 and for the rest. A byte's low nibble picks the entry,
  // and the next three bits pick a bit in it.
  const uint8_t* rows() const { return rows_.data(); }

 private:
  static constexpr size_t Row(uint8_t byte) { return (byte >> 7) * 16 + (byte & 15); }
  static constexpr uint8_t Bit(uint8_t byte) { return 1 << (byte >> 4 & 7); }

  alignas(16) std::array<uint8_t, 32> rows_{};
};

}  // namespace tokenfeed
