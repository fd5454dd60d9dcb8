#include "server/messages/option_reader.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "core/base/status.h"
#include "server/messages/field_table.h"

namespace tokenfeed::server {
namespace {

// A kind of result, and the fields that it has by default.
struct ResultFields {
  const char* name;
  // The column of kFieldTable with this result's field numbers, or null if it has no fields.
  int FieldRow::* number;
  FieldSet defaults;
};

using enum Field;
constexpr ResultFields kCount = {"a count", nullptr, {}};
constexpr ResultFields kEncoding = {"an Encoding", &FieldRow::in_encoding, {kIds}};
constexpr ResultFields kEncodedBatch = {
    "an EncodedBatch", &FieldRow::in_encoded_batch, {kIds, kAttentionMask, kTypeIds}};
constexpr ResultFields kPackedBatch = {
    "a PackedBatch", &FieldRow::in_packed_batch, {kIds, kPositionIds}};

absl::StatusOr<FieldSet> ReadFields(const v1::EncodeOptions& options, const ResultFields& result) {
  FieldSet fields;
  for (const int value : options.fields()) {
    if (!v1::Field_IsValid(value)) return InvalidArgument("fields has the unknown value %d", value);
    const auto* const row =
        std::ranges::find(kFieldTable, static_cast<v1::Field>(value), &FieldRow::name);
    if (row == kFieldTable.end() || result.number == nullptr || row->*result.number == 0) {
      return InvalidArgument("fields has %s, which %s lacks", v1::Field_Name(value), result.name);
    }
    fields.insert(row->field);
  }
  return fields.empty() ? result.defaults : fields;
}

absl::StatusOr<Side> ReadSide(const char* option, v1::Side side) {
  return ReadEnum(option, side, {Side::kRight, Side::kRight, Side::kLeft});
}

absl::StatusOr<DataType> ReadDataType(const char* option, v1::DataType type, DataType unspecified) {
  using enum DataType;
  return ReadEnum(option, type, {unspecified, kBool, kUint16, kInt32, kInt64});
}

absl::StatusOr<TensorOptions> ReadTensorOptions(const v1::TensorOptions& tensors,
                                                const v1::EncodeOptions& options,
                                                const ResultFields& result,
                                                const TokenizerInfo& info) {
  TensorOptions read;
  TF_ASSIGN_OR_RETURN(read.fields, ReadFields(options, result));
  TF_ASSIGN_OR_RETURN(read.id_type, ReadDataType("id_dtype", tensors.id_dtype(), DataType::kInt32));
  const DataType usual = read.id_type == DataType::kInt64 ? DataType::kInt64 : DataType::kBool;
  TF_ASSIGN_OR_RETURN(read.mask_type, ReadDataType("mask_dtype", tensors.mask_dtype(), usual));
  TF_RETURN_IF_ERROR(read.CheckId("the vocabulary's highest id", std::max(info.id_limit, 1U) - 1));
  return read;
}

template <typename Options>
TokenId ReadPadId(const Options& options, const TokenizerInfo& info) {
  if (options.has_pad_token_id()) return options.pad_token_id();
  return info.pad_id.value_or(info.eos_id.value_or(0));
}

absl::StatusOr<std::optional<TokenId>> ReadAppendedId(bool append_eos, const TokenizerInfo& info) {
  if (append_eos && !info.eos_id)
    return InvalidArgument("append_eos needs a tokenizer that has an end token");
  return append_eos ? info.eos_id : std::nullopt;
}

// The padding and the max_length.
std::pair<Padding, uint32_t> ReadLength(const v1::CollationOptions& collation, Padding unset) {
  switch (collation.length_case()) {
    case v1::CollationOptions::kBatchMax:
      return {Padding::kLongest, collation.batch_max().max_length()};
    case v1::CollationOptions::kFixed:
      return {Padding::kFixed, collation.fixed()};
    case v1::CollationOptions::kUnpadded:
      return {Padding::kNone, collation.unpadded().max_length()};
    default:
      return {unset, 0};
  }
}

absl::StatusOr<CollationOptions> ReadCollation(const v1::CollationOptions& collation, Padding unset,
                                               const TokenizerInfo& info) {
  using enum TruncationStrategy;
  const auto [padding, max_length] = ReadLength(collation, unset);
  CollationOptions read{.truncation = {.max_length = max_length,
                                       .return_overflowing = collation.return_overflowing(),
                                       .stride = collation.stride()},
                        .padding = padding,
                        .pad_to_multiple_of = collation.pad_to_multiple_of(),
                        .pad_id = ReadPadId(collation, info),
                        .first_position = collation.first_position()};
  TF_ASSIGN_OR_RETURN(read.appended_eos_id, ReadAppendedId(collation.append_eos(), info));
  TF_ASSIGN_OR_RETURN(read.padding_side, ReadSide("padding_side", collation.padding_side()));
  TF_ASSIGN_OR_RETURN(read.truncation.side,
                      ReadSide("truncation_side", collation.truncation_side()));
  TF_ASSIGN_OR_RETURN(read.truncation.strategy,
                      ReadEnum("truncation_strategy", collation.truncation_strategy(),
                               {kLongestFirst, kLongestFirst, kOnlyFirst, kOnlySecond}));
  return read;
}

absl::StatusOr<PackingOptions> ReadPacking(const v1::PackingOptions& packing,
                                           const TokenizerInfo& info) {
  using enum PackingStrategy;
  using enum OverlongPolicy;
  PackingOptions read{.max_length = packing.max_length(),
                      .pad_id = ReadPadId(packing, info),
                      .max_sequences_per_pack = packing.max_sequences_per_pack(),
                      .min_sequence_length = packing.min_sequence_length(),
                      .seed = packing.seed(),
                      .first_position = packing.first_position()};
  TF_ASSIGN_OR_RETURN(read.strategy,
                      ReadEnum("strategy", packing.strategy(),
                               {kDensest, kDensest, kBestFit, kFirstFit, kSimilarLength, kRandom,
                                kSequential, kConcatenate}));
  TF_ASSIGN_OR_RETURN(read.overlong,
                      ReadEnum("overlong", packing.overlong(),
                               {kSplitUnlessSpoilt, kSplit, kTruncate, kSkip, kReject}));
  if (packing.has_separator_token_id()) read.separator_id = packing.separator_token_id();
  TF_ASSIGN_OR_RETURN(read.appended_eos_id, ReadAppendedId(packing.append_eos(), info));
  return read;
}

absl::StatusOr<std::shared_ptr<const Layout>> ReadLayout(const v1::BatchPlan& plan,
                                                         const TokenizerInfo& info) {
  if (!plan.has_packing()) {
    TF_ASSIGN_OR_RETURN(const Collator collator,
                        ReadCollator(plan.collation(), plan.options(), plan.tensors(), info));
    return Layout::Of(collator);
  }
  if (plan.group_by_length()) return InvalidArgument("group_by_length is not for packing");
  TF_ASSIGN_OR_RETURN(const Packer packer,
                      ReadPacker(plan.packing(), plan.options(), plan.tensors(), info));
  return Layout::Of(packer);
}

}  // namespace

absl::StatusOr<EncodeOptions> ReadEncodeOptions(const v1::EncodeOptions& options, FieldSet fields) {
  using enum OffsetUnit;
  TF_ASSIGN_OR_RETURN(const OffsetUnit unit,
                      ReadEnum("offset_unit", options.offset_unit(),
                               {kCodePoints, kCodePoints, kUtf8Bytes, kUtf16Units}));
  return WithColumnsFor(fields, {.add_special_tokens = !options.has_add_special_tokens() ||
                                                       options.add_special_tokens(),
                                 .split_special_tokens = options.split_special_tokens(),
                                 .offset_unit = unit});
}

absl::StatusOr<FieldSet> ReadCountFields(const v1::EncodeOptions& options) {
  return ReadFields(options, kCount);
}

absl::StatusOr<Collator> ReadEncodeCollator(const v1::EncodeRequest& request,
                                            const TokenizerInfo& info) {
  TF_ASSIGN_OR_RETURN(const FieldSet fields, ReadFields(request.options(), kEncoding));
  TF_ASSIGN_OR_RETURN(const CollationOptions collation,
                      ReadCollation(request.collation(), Padding::kNone, info));
  // An Encoding has lists rather than tensors, so use the type that no id is too large for.
  return Collator::Create(collation, {.fields = fields, .id_type = DataType::kInt64});
}

absl::StatusOr<Collator> ReadCollator(const v1::CollationOptions& collation,
                                      const v1::EncodeOptions& options,
                                      const v1::TensorOptions& tensors, const TokenizerInfo& info) {
  TF_ASSIGN_OR_RETURN(const auto types, ReadTensorOptions(tensors, options, kEncodedBatch, info));
  TF_ASSIGN_OR_RETURN(const auto read, ReadCollation(collation, Padding::kLongest, info));
  return Collator::Create(read, types);
}

absl::StatusOr<Packer> ReadPacker(const v1::PackingOptions& packing,
                                  const v1::EncodeOptions& options,
                                  const v1::TensorOptions& tensors, const TokenizerInfo& info) {
  TF_ASSIGN_OR_RETURN(const auto types, ReadTensorOptions(tensors, options, kPackedBatch, info));
  TF_ASSIGN_OR_RETURN(const auto read, ReadPacking(packing, info));
  return Packer::Create(read, types);
}

absl::StatusOr<BatchOptions> ReadBatchOptions(const v1::BatchPlan& plan,
                                              const TokenizerInfo& info) {
  TF_ASSIGN_OR_RETURN(const auto layout, ReadLayout(plan, info));
  BatchOptions read{.layout = layout,
                    .max_batch_tokens = plan.max_batch_tokens(),
                    .group_by_length = plan.group_by_length(),
                    .skip_bad_inputs = plan.skip_bad_inputs(),
                    .skip_unlabelled = plan.skip_unlabelled()};
  if (plan.batch_size() > 0) read.batch_size = plan.batch_size();
  return read;
}

}  // namespace tokenfeed::server
