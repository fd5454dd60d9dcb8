#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>

#include "core/tokenizer/input.h"

namespace tokenfeed {

// The values that a caller can ask for, for each token.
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

// The value in the labels of a token that is excluded from loss.
inline constexpr int32_t kNoLabel = -100;

// The values of a numeric field at padding and at the frame's special tokens.
struct FieldTraits {
  int32_t padding = 0;
  int32_t special = 0;  // For a frame's token, unless it depends on the token.
  uint32_t values_per_token = 1;
};

constexpr FieldTraits TraitsOf(Field field) {
  switch (field) {
    case Field::kAttentionMask:
      return {.special = 1};
    case Field::kSpecialTokensMask:
      return {.padding = 1, .special = 1};
    case Field::kOffsets:
      return {.values_per_token = 2};
    case Field::kWordIds:
    case Field::kSequenceIds:
      return {.padding = -1, .special = -1};
    case Field::kLabels:
      return {.padding = kNoLabel};
    default:
      return {};
  }
}

constexpr uint32_t ValuesPerToken(Field field) { return TraitsOf(field).values_per_token; }

constexpr int64_t PaddingOf(Field field, TokenId pad_id) {
  return field == Field::kIds ? int64_t{pad_id} : TraitsOf(field).padding;
}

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

// Returns `options`, changed to ask for exactly the columns that `fields` are made from.
inline EncodeOptions WithColumnsFor(FieldSet fields, EncodeOptions options = {}) {
  options.offsets = fields.contains(Field::kOffsets);
  options.word_ids = fields.contains(Field::kWordIds);
  options.tokens = fields.contains(Field::kTokens);
  options.loss_mask = fields.contains(Field::kLabels);
  return options;
}

}  // namespace tokenfeed
