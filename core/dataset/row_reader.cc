#include "core/dataset/row_reader.h"

#include <utility>

#include "core/base/status.h"

namespace tokenfeed {
namespace {

constexpr const char* kNoExtras = "{}";

}  // namespace

RecordRows RecordRows::Filler(const BatchOptions& batching, bool with_extras) {
  const auto columns = std::make_shared<TokenColumns>();
  columns->ids.push_back(batching.layout->pad_id());
  columns->offsets.push_back({});
  columns->word_ids.push_back(-1);
  columns->loss_mask.push_back(0);
  const EncodedInput input{.columns = columns,
                           .first = {0, 1},
                           .first_part_excluded = true,
                           .last_part_excluded = true,
                           .any_part_excluded = true};
  const Rows row{{batching.layout->FillerOf(Outline::Of(input))}, {1}};
  return {std::vector(batching.parts, row),
          std::vector<std::string>(with_extras ? 1 : 0, kNoExtras)};
}

RowReader::RowReader(const BatchOptions& batching, const Extent& extent, bool with_extras)
    : batching_(batching),
      tokens_(extent.tokens),
      with_extras_(with_extras),
      rows_{std::vector<Rows>(batching.parts)} {
  for (Rows& rows : rows_.parts) {
    rows.excerpts.reserve(extent.excerpts);
    rows.ends.reserve(extent.rows);
  }
}

RecordOrigin RowReader::Add(const TokenStore& tokens, const StoredExcerpt& excerpt,
                            uint64_t input_index) {
  const absl::StatusOr<StoredRecord> record = tokens.At(excerpt.record, room_);
  status_.Update(record.ok() ? Load(tokens, *record, excerpt, input_index) : record.status());
  return record.ok() ? tokens.OriginOf(*record) : RecordOrigin();
}

absl::StatusOr<RecordRows> RowReader::Finish() && {
  TF_RETURN_IF_ERROR(status_);
  return std::move(rows_);
}

absl::Status RowReader::Load(const TokenStore& tokens, const StoredRecord& record,
                             const StoredExcerpt& excerpt, uint64_t input_index) {
  const InputCodec& codec = tokens.codec();
  std::shared_ptr<TokenColumns>& columns = columns_[codec.has_loss_mask() ? 1 : 0];
  if (!columns) {
    columns = std::make_shared<TokenColumns>();
    columns->ids.Room(tokens_);
  }
  const CacheFile& shard = *tokens.pieces()[record.piece].shard;
  for (size_t part = 0; part < record.inputs.size(); ++part) {
    Rows& rows = rows_.parts[part];
    const StoredInput& input = record.inputs[part];
    rows.excerpts.push_back(
        batching_.layout->ExcerptOf(codec.OutlineOf(input, part), input_index, excerpt.cut));
    TF_RETURN_IF_ERROR(codec.Load(shard, input, columns, rows.excerpts.back()));
    if (excerpt.ends_row) rows.ends.push_back(rows.excerpts.size());
  }
  if (with_extras_) {
    TF_ASSIGN_OR_RETURN(rows_.extras.emplace_back(),
                        tokens.has_extras() ? tokens.NoteOf(record) : kNoExtras);
  }
  return absl::OkStatus();
}

}  // namespace tokenfeed
