// Where each per-token field lies in the API's messages.

#pragma once

#include <array>

#include "core/collation/fields.h"
#include "tokenfeed/v1/service.pb.h"

namespace tokenfeed::server {

// One per-token field, with its field number in each message that can carry it. The number is 0
// where a message lacks the field.
struct FieldRow {
  Field field;
  v1::Field name;
  int in_encoding = 0;
  int in_encoded_batch = 0;
  int in_packed_batch = 0;
};

// In the order of Field.
inline constexpr auto kFieldTable = [] {
  using E = v1::Encoding;
  using C = v1::EncodedBatch;
  using P = v1::PackedBatch;
  using enum Field;
  return std::to_array<FieldRow>({
      {kIds, v1::FIELD_IDS, E::kIdsFieldNumber, C::kInputIdsFieldNumber, P::kInputIdsFieldNumber},
      {kAttentionMask, v1::FIELD_ATTENTION_MASK, E::kAttentionMaskFieldNumber,
       C::kAttentionMaskFieldNumber, P::kAttentionMaskFieldNumber},
      {kTypeIds, v1::FIELD_TYPE_IDS, E::kTypeIdsFieldNumber, C::kTokenTypeIdsFieldNumber,
       P::kTokenTypeIdsFieldNumber},
      {kSpecialTokensMask, v1::FIELD_SPECIAL_TOKENS_MASK, E::kSpecialTokensMaskFieldNumber,
       C::kSpecialTokensMaskFieldNumber, P::kSpecialTokensMaskFieldNumber},
      {kOffsets, v1::FIELD_OFFSETS, E::kOffsetStartsFieldNumber, C::kOffsetsFieldNumber},
      {kWordIds, v1::FIELD_WORD_IDS, E::kWordIdsFieldNumber, C::kWordIdsFieldNumber},
      {kSequenceIds, v1::FIELD_SEQUENCE_IDS, E::kSequenceIdsFieldNumber,
       C::kSequenceIdsFieldNumber},
      {kTokens, v1::FIELD_TOKENS, E::kTokensFieldNumber},
      {kPositionIds, v1::FIELD_POSITION_IDS, 0, C::kPositionIdsFieldNumber,
       P::kPositionIdsFieldNumber},
      {kLabels, v1::FIELD_LABELS, 0, C::kLabelsFieldNumber, P::kLabelsFieldNumber},
      {kSegmentIds, v1::FIELD_SEGMENT_IDS, 0, 0, P::kSegmentIdsFieldNumber},
  });
}();

constexpr const FieldRow& RowOf(Field field) { return kFieldTable[static_cast<size_t>(field)]; }

}  // namespace tokenfeed::server
