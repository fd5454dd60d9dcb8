#include "server/messages/batch_writer.h"

#include <span>

#include "server/messages/field_table.h"
#include "tokenfeed/v1/service.pb.h"

namespace tokenfeed::server {
namespace {

v1::DataType ToApi(DataType type) {
  switch (type) {
    case DataType::kBool:
      return v1::DATA_TYPE_BOOL;
    case DataType::kUint16:
      return v1::DATA_TYPE_UINT16;
    case DataType::kInt32:
      return v1::DATA_TYPE_INT32;
    case DataType::kInt64:
      break;
  }
  return v1::DATA_TYPE_INT64;
}

void WriteTensor(int field, Tensor& tensor, MessageWriter& out) {
  out.Nested(field, [&] {
    out.Integer(v1::Tensor::kDtypeFieldNumber, ToApi(tensor.type));
    out.Packed(v1::Tensor::kShapeFieldNumber, tensor.shape);
    out.Donate(v1::Tensor::kDataFieldNumber, tensor.data);
  });
}

// One member of each excerpt, as a packed list.
template <typename T>
void WriteEach(int field, std::span<const Excerpt> excerpts, T Excerpt::* member,
               MessageWriter& out) {
  if (excerpts.empty()) return;
  out.Nested(field, [&] {
    for (const Excerpt& excerpt : excerpts) out.Varint(excerpt.*member);
  });
}

void WritePackingInfo(const PackedBatch& batch, size_t row, MessageWriter& out) {
  using Message = v1::PackingInfo;
  const Span place = batch.rows[row];
  const auto sequences = std::span(batch.rows.excerpts).subspan(place.start, place.size());
  const auto boundaries = std::span(batch.boundaries).subspan(place.start, place.size());
  WriteEach(Message::kOriginalIndicesFieldNumber, sequences, &Excerpt::input_index, out);
  for (const Span span : boundaries) {
    out.Nested(Message::kSequenceBoundariesFieldNumber, [&] {
      out.Integer(v1::Span::kStartFieldNumber, span.start);
      out.Integer(v1::Span::kEndFieldNumber, span.end);
    });
  }
  const uint32_t length = boundaries.back().end;
  out.Integer(Message::kNumSequencesFieldNumber, sequences.size());
  out.Integer(Message::kPackedLengthFieldNumber, length);
  out.Float(Message::kEfficiencyFieldNumber,
            static_cast<float>(static_cast<double>(length) / batch.seq_len));
  WriteEach(Message::kSourceOffsetsFieldNumber, sequences, &Excerpt::place, out);
  if (!batch.label_counts.empty())
    out.Packed(Message::kLabelCountsFieldNumber,
               std::span(batch.label_counts).subspan(place.start, place.size()));
}

}  // namespace

void Write(int field, CollatedBatch& batch, MessageWriter& out) {
  using Message = v1::EncodedBatch;
  out.Nested(field, [&] {
    for (Tensor& tensor : batch.tensors)
      WriteTensor(RowOf(tensor.field).in_encoded_batch, tensor, out);
    out.Integer(Message::kSeqLenFieldNumber, batch.seq_len);
    WriteEach(Message::kLengthsFieldNumber, batch.rows, &Excerpt::input_length, out);
    WriteEach(Message::kInputIndicesFieldNumber, batch.rows, &Excerpt::input_index, out);
    WriteEach(Message::kWindowIndicesFieldNumber, batch.rows, &Excerpt::place, out);
    out.Packed(Message::kRowOffsetsFieldNumber, batch.row_offsets);
    out.Packed(Message::kLabelCountsFieldNumber, batch.label_counts);
  });
}

void Write(int field, PackedBatch& batch, MessageWriter& out) {
  using Message = v1::PackedBatch;
  out.Nested(field, [&] {
    for (Tensor& tensor : batch.tensors)
      WriteTensor(RowOf(tensor.field).in_packed_batch, tensor, out);
    out.Integer(Message::kSeqLenFieldNumber, batch.seq_len);
    for (size_t row = 0; row < batch.rows.size(); ++row) {
      out.Nested(Message::kPackingInfoFieldNumber, [&] { WritePackingInfo(batch, row, out); });
    }
    out.Packed(Message::kCuSeqlensFieldNumber, batch.cu_seqlens);
    out.Integer(Message::kMaxSeqlenFieldNumber, batch.max_seqlen);
  });
}

void Write(int field, const PackingStats& stats, MessageWriter& out) {
  using Message = v1::PackingStats;
  out.Nested(field, [&] {
    out.Integer(Message::kInputsFieldNumber, stats.inputs);
    out.Integer(Message::kRowsFieldNumber, stats.rows);
    out.Integer(Message::kPackedTokensFieldNumber, stats.packed_tokens);
    out.Integer(Message::kDroppedTokensFieldNumber, stats.dropped_tokens);
    out.Integer(Message::kSkippedInputsFieldNumber, stats.skipped_inputs);
    out.Float(Message::kEfficiencyFieldNumber, stats.efficiency);
    out.Integer(Message::kRowsLowerBoundFieldNumber, stats.rows_lower_bound);
  });
}

void Write(int field, const SkippedInput& skipped, MessageWriter& out) {
  out.Nested(field, [&] {
    out.Integer(v1::SkippedInput::kIndexFieldNumber, skipped.index);
    out.String(v1::SkippedInput::kReasonFieldNumber, skipped.reason);
  });
}

void Write(int field, const std::vector<SkippedInput>& skipped, MessageWriter& out) {
  for (const SkippedInput& each : skipped) Write(field, each, out);
}

}  // namespace tokenfeed::server
