#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"

#include "core/text/byte_set.h"
#include "core/text/table_types.h"

namespace tokenfeed {

// Maps each code point to a small number. A look-up takes two loads. Immutable and thread-safe.
template <typename T>
  requires std::is_unsigned_v<T>
class CodePointMap {
 public:
  class Builder;

  T operator[](char32_t code) const { return blocks_[index_[code / kBlock]][code % kBlock]; }

  // The bytes that start a character whose value is not 0.
  const ByteSet& lead_bytes() const { return lead_bytes_; }

 private:
  // Characters in a block of this size differ only in their last byte.
  static constexpr char32_t kBlock = 64;
  using Block = std::array<T, kBlock>;

  CodePointMap() : index_((unicode::kLastCode + 1) / kBlock), blocks_(1) {}

  std::vector<uint16_t> index_;
  std::vector<Block> blocks_;  // The first is all zeros.
  ByteSet lead_bytes_;
};

// Every value starts as 0.
template <typename T>
  requires std::is_unsigned_v<T>
class CodePointMap<T>::Builder {
 public:
  T& operator[](char32_t code) {
    uint16_t& block = draft_.index_[code / kBlock];
    if (block == 0) {
      block = draft_.blocks_.size();
      draft_.blocks_.emplace_back();
    }
    return draft_.blocks_[block][code % kBlock];
  }

  void Set(std::span<const unicode::CodeRange> ranges, T value) {
    Update(ranges, [value](T& entry) { entry = value; });
  }

  void Set(std::span<const unicode::RangeValue> values) {
    for (const auto& [range, value] : values) Set({&range, 1}, value);
  }

  void AddBits(std::span<const unicode::CodeRange> ranges, T bits) {
    Update(ranges, [bits](T& entry) { entry |= bits; });
  }

  // Equal blocks are stored once, so that large scripts take little of the cache.
  CodePointMap Build() const {
    CodePointMap map;
    absl::flat_hash_map<std::string_view, uint16_t> places = {{Bytes(draft_.blocks_[0]), 0}};
    for (char32_t start = 0; start <= unicode::kLastCode; start += kBlock) {
      if (draft_.index_[start / kBlock] == 0) continue;
      const Block& block = draft_.blocks_[draft_.index_[start / kBlock]];
      const auto [place, is_new] = places.try_emplace(Bytes(block), map.blocks_.size());
      if (is_new) map.blocks_.push_back(block);
      map.index_[start / kBlock] = place->second;
      if (start >= 0x80 && place->second != 0) map.lead_bytes_.Add(LeadByte(start));
    }
    for (uint8_t ascii = 0; ascii < 0x80; ++ascii) {
      if (map[ascii] != 0) map.lead_bytes_.Add(ascii);
    }
    return map;
  }

 private:
  template <typename Change>
  void Update(std::span<const unicode::CodeRange> ranges, Change change) {
    for (const unicode::CodeRange range : ranges) {
      for (char32_t code = range.first; code <= range.last;) {
        const char32_t count = std::min<char32_t>(range.last, code | (kBlock - 1)) + 1 - code;
        std::for_each_n(&(*this)[code], count, change);
        code += count;
      }
    }
  }

  static std::string_view Bytes(const Block& block) {
    return {reinterpret_cast<const char*>(block.data()), sizeof block};
  }

  static uint8_t LeadByte(char32_t code) {
    if (code < 0x800) return 0xC0 | code >> 6;
    return code < 0x10000 ? 0xE0 | code >> 12 : 0xF0 | code >> 18;
  }

  CodePointMap draft_;
};

}  // namespace tokenfeed
