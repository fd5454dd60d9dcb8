#include <arrow/buffer.h>
#include <arrow/io/buffered.h>
#include <arrow/ipc/reader.h>

#include <utility>

#include "core/records/tables/batch_reader.h"
#include "core/records/tables/tables.h"

namespace tokenfeed {
namespace {

class ArrowReader final : public BatchReader {
 public:
  explicit ArrowReader(std::span<const Key> keys) : BatchReader("Arrow", keys) {}

  absl::Status Open(InputFile& file, uint64_t file_bytes) {
    SetExtent(file_bytes, 0);
    TF_RETURN_IF_ERROR(bridge().Run([&] { return ReadSchema(file, file_bytes); }));
    return CheckColumns(indexed_ ? *indexed_->schema() : *stream_->schema());
  }

 private:
  arrow::Status ReadSchema(InputFile& file, uint64_t file_bytes) {
    arrow::ipc::IpcReadOptions options;
    options.memory_pool = bridge().pool();
    options.use_threads = false;
    file_ = bridge().Adapt(file, file_bytes);
    ARROW_ASSIGN_OR_RAISE(const auto opening, file_->Read(6));
    ARROW_RETURN_NOT_OK(file_->Seek(0));
    if (opening->ToString() == "ARROW1")
      return arrow::ipc::RecordBatchFileReader::Open(file_, options).Value(&indexed_);
    ARROW_ASSIGN_OR_RAISE(
        buffered_, arrow::io::BufferedInputStream::Create(static_cast<int64_t>(file.read_bytes()),
                                                          bridge().pool(), file_));
    return arrow::ipc::RecordBatchStreamReader::Open(buffered_, options).Value(&stream_);
  }

  // Arrow takes the end of the file, or a run of zeros, for the end of the stream. These checks
  // keep a truncated or damaged file from passing for a complete one.
  arrow::Status NextOfStream(std::shared_ptr<arrow::RecordBatch>& batch) {
    ARROW_ASSIGN_OR_RAISE(const int64_t size, file_->GetSize());
    ARROW_ASSIGN_OR_RAISE(const int64_t before, buffered_->Tell());
    if (before == size) return arrow::Status::Invalid("the stream has no end marker");
    ARROW_RETURN_NOT_OK(stream_->ReadNext(&batch));
    ARROW_ASSIGN_OR_RAISE(const int64_t after, buffered_->Tell());
    return batch || after == size ? arrow::Status::OK()
                                  : arrow::Status::Invalid("more follows the stream's end");
  }

  arrow::Status Next(std::shared_ptr<arrow::RecordBatch>& batch, uint64_t& stored_bytes) override {
    if (stream_) {
      ARROW_RETURN_NOT_OK(NextOfStream(batch));
    } else if (next_batch_ < indexed_->num_record_batches()) {
      ARROW_ASSIGN_OR_RAISE(batch, indexed_->ReadRecordBatch(next_batch_++));
    }
    ARROW_ASSIGN_OR_RAISE(const int64_t position, file_->Tell());
    stored_bytes = std::max<int64_t>(0, position - std::exchange(position_, position));
    // Arrow uses the file's buffers as they are, so a damaged offset could point anywhere in
    // memory.
    return batch ? batch->ValidateFull() : arrow::Status::OK();
  }

  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  std::shared_ptr<arrow::io::BufferedInputStream> buffered_;
  int64_t position_ = 0;
  // One of these is set.
  std::shared_ptr<arrow::ipc::RecordBatchFileReader> indexed_;
  std::shared_ptr<arrow::ipc::RecordBatchStreamReader> stream_;
  int next_batch_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<PieceReader>> OpenArrow(InputFile& file, uint64_t file_bytes,
                                                       std::span<const Key> keys) {
  auto reader = std::make_unique<ArrowReader>(keys);
  TF_RETURN_IF_ERROR(reader->Open(file, file_bytes));
  return reader;
}

}  // namespace tokenfeed
