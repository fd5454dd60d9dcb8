#pragma once

#include <arrow/record_batch.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

#include "core/records/json_record.h"
#include "core/records/piece_reader.h"
#include "core/records/tables/arrow_bridge.h"

namespace tokenfeed {

// The base of the Parquet and Arrow readers, which turns Arrow's record batches into blocks.
class BatchReader : public PieceReader {
 protected:
  BatchReader(std::string_view format, std::span<const Key> keys)
      : bridge_(format), keys_(keys), json_(keys) {}

  ArrowBridge& bridge() { return bridge_; }

  // INVALID_ARGUMENT if the file's schema lacks a required key.
  absl::Status CheckColumns(const arrow::Schema& schema) const;

  // The piece has about this many of the file's bytes, and its first record this number.
  void SetExtent(uint64_t stored_bytes, uint64_t first_number) {
    unreported_bytes_ = stored_bytes;
    number_ = first_number;
  }

 private:
  // Where a key's values lie in the present batch. With a `member`, they lie within that JSON.
  struct KeyColumn {
    std::shared_ptr<arrow::Array> array;  // Null for an optional key that the file lacks.
    std::string_view member;
  };

  // Sets `batch` to the next batch, or to null at the end, and `stored_bytes` to about how many of
  // the file's bytes it took. It is called inside ArrowBridge::Run.
  virtual arrow::Status Next(std::shared_ptr<arrow::RecordBatch>& batch,
                             uint64_t& stored_bytes) = 0;

  absl::Status Fill(RecordBlock& block) final;
  arrow::Status Advance(RecordBlock& block);
  absl::Status AddRow(Records& records);

  ArrowBridge bridge_;
  std::span<const Key> keys_;
  JsonRecordParser json_;
  std::vector<KeyColumn> key_columns_;
  int64_t rows_ = 0;
  int64_t row_ = 0;
  uint64_t number_ = 0;
  uint64_t unreported_bytes_ = 0;
  std::string scratch_;
  Records whole_;
};

}  // namespace tokenfeed
