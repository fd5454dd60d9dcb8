#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>

#include "core/tokenizer/input.h"

namespace tokenfeed {

// What can be told of each token.
enum class Field {
  kIds,
  kAttentionMask,
  kTypeIds,
  kSpecialTokensMask,
  kOffsets,
  kWordIds,
  kSequenceIds,
  kTokens,
  kPositionIds,
  kLabels,
  kSegmentIds,
};

// The label of a token that has none.
inline constexpr int32_t kNoLabel = -100;

// The numbers that a field has for each token.
constexpr uint32_t ValuesPerToken(Field field) { return field == Field::kOffsets ? 2 : 1; }

// Iterates in the order of Field.
class FieldSet {
 public:
  struct Iterator {
    uint32_t rest;

    Field operator*() const { return static_cast<Field>(std::countr_zero(rest)); }
    void operator++() { rest &= rest - 1; }
    friend bool operator==(Iterator, Iterator) = default;
  };

  constexpr FieldSet() = default;
  constexpr FieldSet(std::initializer_list<Field> fields) {
    for (const Field field : fields) insert(field);
  }

  constexpr void insert(Field field) { bits_ |= Bit(field); }
  constexpr bool contains(Field field) const { return (bits_ & Bit(field)) != 0; }
  constexpr bool empty() const { return bits_ == 0; }
  Iterator begin() const { return {bits_}; }
  static Iterator end() { return {0}; }

 private:
  static constexpr uint32_t Bit(Field field) { return uint32_t{1} << static_cast<int>(field); }

  uint32_t bits_ = 0;
};

// `options`, asking for just the columns that `fields` are made from.
inline EncodeOptions WithColumnsFor(FieldSet fields, EncodeOptions options = {}) {
  options.offsets = fields.contains(Field::kOffsets);
  options.word_ids = fields.contains(Field::kWordIds);
  options.tokens = fields.contains(Field::kTokens);
  options.loss_mask = fields.contains(Field::kLabels);
  return options;
}

}  // namespace tokenfeed
