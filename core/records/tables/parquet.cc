#include <arrow/util/byte_size.h>
#include <parquet/arrow/reader.h>
#include <parquet/exception.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>

#include <algorithm>
#include <string>
#include <vector>

#include "core/records/tables/batch_reader.h"
#include "core/records/tables/tables.h"

namespace tokenfeed {
namespace {

// The offset that decides which piece a row group falls in. Users' saved checkpoints depend on
// that, so it must never change.
uint64_t StartOf(const parquet::RowGroupMetaData& group) {
  if (group.num_columns() == 0) return 0;
  return std::max<int64_t>(0, group.ColumnChunk(0)->data_page_offset());
}

bool Needs(const Key& key, const std::string& leaf) {
  return leaf == key.name || leaf.starts_with(key.name + ".") || key.name.starts_with(leaf + ".");
}

class ParquetReader final : public BatchReader {
 public:
  explicit ParquetReader(std::span<const Key> keys) : BatchReader("Parquet", keys) {}

  absl::Status Open(InputFile& file, uint64_t file_bytes, ByteRange range,
                    std::span<const Key> keys) {
    std::shared_ptr<arrow::Schema> schema;
    TF_RETURN_IF_ERROR(bridge().Run([&] {
      ARROW_RETURN_NOT_OK(ReadFooter(file, file_bytes));
      PARQUET_CATCH_NOT_OK(Select(std::min(range.end, file_bytes) - range.start, range, keys));
      return reader_->GetSchema(&schema);
    }));
    return CheckColumns(*schema);
  }

 private:
  struct Group {
    int index = 0;
    int64_t rows = 0;
    double row_bytes = 0;  // As stored.
  };

  arrow::Status ReadFooter(InputFile& file, uint64_t file_bytes) {
    // A column is read in parts, as a row group may have gigabytes.
    parquet::ReaderProperties reading(bridge().pool());
    reading.enable_buffered_stream();
    reading.set_buffer_size(static_cast<int64_t>(std::max<size_t>(file.read_bytes() / 2, 1 << 20)));
    reading.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties converting(/*use_threads=*/false);
    converting.set_pre_buffer(false);
    converting.set_arrow_extensions_enabled(true);
    parquet::arrow::FileReaderBuilder builder;
    ARROW_RETURN_NOT_OK(builder.Open(bridge().Adapt(file, file_bytes), reading));
    return builder.memory_pool(bridge().pool())->properties(converting)->Build(&reader_);
  }

  void Select(uint64_t stored_bytes, ByteRange range, std::span<const Key> keys) {
    const std::shared_ptr<parquet::FileMetaData> footer = reader_->parquet_reader()->metadata();
    for (int i = 0; i < footer->num_columns(); ++i) {
      const std::string leaf = footer->schema()->Column(i)->path()->ToDotString();
      if (std::ranges::any_of(keys, [&](const Key& key) { return Needs(key, leaf); }))
        leaves_.push_back(i);
    }
    // A writer may put the groups in any order, and each must fall in exactly one piece.
    uint64_t start = 0;
    uint64_t rows_before = 0;
    uint64_t rows = 0;
    for (int i = 0; i < footer->num_row_groups(); ++i) {
      const std::unique_ptr<parquet::RowGroupMetaData> group = footer->RowGroup(i);
      start = std::max(start, StartOf(*group));
      rows += group->num_rows();
      if (start < range.start) rows_before += group->num_rows();
      if (start >= range.start && start < range.end && group->num_rows() > 0)
        groups_.push_back(Measure(i, *group));
    }
    // Some old writers left the file's count at 0.
    if (footer->num_rows() != 0 && std::cmp_not_equal(rows, footer->num_rows()))
      throw parquet::ParquetException("its footer's counts of rows do not add up");
    SetExtent(stored_bytes, rows_before);
  }

  Group Measure(int index, const parquet::RowGroupMetaData& group) const {
    double stored = 0;
    for (const int leaf : leaves_)
      stored += static_cast<double>(group.ColumnChunk(leaf)->total_compressed_size());
    return {index, group.num_rows(),
            std::clamp(stored / static_cast<double>(group.num_rows()), 0.0, 1e9)};
  }

  arrow::Status Next(std::shared_ptr<arrow::RecordBatch>& batch, uint64_t& stored_bytes) override {
    while (true) {
      BEGIN_PARQUET_CATCH_EXCEPTIONS
      if (batches_) ARROW_RETURN_NOT_OK(batches_->ReadNext(&batch));
      END_PARQUET_CATCH_EXCEPTIONS
      if (batch) break;
      // Arrow passes over a page whose kind it does not know.
      if (rows_left_ != 0)
        return arrow::Status::Invalid("a row group does not have the rows that its footer counts");
      if (next_group_ == groups_.size()) return arrow::Status::OK();
      const Group& group = groups_[next_group_++];
      rows_left_ = group.rows;
      reader_->set_batch_size(rows_at_once_);
      ARROW_ASSIGN_OR_RAISE(batches_, reader_->GetRecordBatchReader({group.index}, leaves_));
    }
    const int64_t rows = batch->num_rows();
    rows_left_ -= rows;
    stored_bytes =
        static_cast<uint64_t>(groups_[next_group_ - 1].row_bytes * static_cast<double>(rows));
    // Dictionary encoding hides how large the decoded values will be, so the rows to read next are
    // estimated from the size of this batch.
    const int64_t fitting =
        rows * int64_t{RecordBlock::kBlockBytes} / (arrow::util::TotalBufferSize(*batch) + 1);
    rows_at_once_ = std::clamp<int64_t>(fitting, 1, std::min<int64_t>(8 * rows_at_once_, 1024));
    reader_->set_batch_size(rows_at_once_);
    return arrow::Status::OK();
  }

  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::vector<int> leaves_;
  std::vector<Group> groups_;
  size_t next_group_ = 0;
  int64_t rows_left_ = 0;  // In the group that is open.
  int64_t rows_at_once_ = 8;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<PieceReader>> OpenParquet(InputFile& file, uint64_t file_bytes,
                                                         ByteRange range,
                                                         std::span<const Key> keys) {
  auto reader = std::make_unique<ParquetReader>(keys);
  TF_RETURN_IF_ERROR(reader->Open(file, file_bytes, range, keys));
  return reader;
}

}  // namespace tokenfeed
