#include <arrow/io/file.h>
#include <parquet/api/writer.h>

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/status.h"
#include "server/corpus/exporter.h"

namespace tokenfeed::corpus {
namespace {

namespace schema = parquet::schema;

// The tensors of a batch, in their order, and then the sequences' lengths.
constexpr std::array kColumns = {"input_ids", "position_ids", "labels", "seq_lengths"};
constexpr uint64_t kTokensInGroup = 1 << 22;

std::shared_ptr<schema::GroupNode> Schema() {
  using parquet::Repetition;
  schema::NodeVector lists;
  for (const char* name : kColumns) {
    const auto element =
        schema::PrimitiveNode::Make("element", Repetition::REQUIRED, parquet::Type::INT32);
    const auto list = schema::GroupNode::Make("list", Repetition::REPEATED, {element});
    lists.push_back(
        schema::GroupNode::Make(name, Repetition::REQUIRED, {list}, parquet::LogicalType::List()));
  }
  return std::static_pointer_cast<schema::GroupNode>(
      schema::GroupNode::Make("schema", Repetition::REQUIRED, lists));
}

template <typename Write>
absl::Status Guarded(Write write) {
  try {
    write();
    return absl::OkStatus();
  } catch (const parquet::ParquetException& error) {
    return absl::UnknownError(error.what());
  }
}

class ParquetExporter final : public Exporter {
 public:
  void Open(const std::string& path) {
    PARQUET_ASSIGN_OR_THROW(file_, arrow::io::FileOutputStream::Open(path));
    writer_ = parquet::ParquetFileWriter::Open(
        file_, Schema(),
        parquet::WriterProperties::Builder().compression(parquet::Compression::ZSTD)->build());
  }

  absl::Status Add(Layout::Tensors& batch) override {
    return Guarded([&] {
      const PackedBatch& packed = std::get<PackedBatch>(batch);
      for (size_t row = 0; row < packed.rows.size(); ++row) AddRow(packed, row);
    });
  }

  absl::Status Finish() override {
    return Guarded([&] {
      writer_->Close();
      PARQUET_THROW_NOT_OK(file_->Close());
    });
  }

 private:
  void AddRow(const PackedBatch& batch, size_t row) {
    if (group_ == nullptr || group_tokens_ >= kTokensInGroup) {
      group_ = writer_->AppendBufferedRowGroup();
      group_tokens_ = 0;
    }
    const Span sequences = batch.rows[row];
    const uint32_t length = batch.boundaries[sequences.end - 1].end;
    group_tokens_ += length;
    int column = 0;
    for (const Tensor& tensor : batch.tensors) {
      AddList(column++,
              {reinterpret_cast<const int32_t*>(tensor.data.data()) + row * batch.seq_len, length});
    }
    std::vector<int32_t> lengths;
    for (uint32_t i = sequences.start; i < sequences.end; ++i)
      lengths.push_back(static_cast<int32_t>(batch.boundaries[i].size()));
    AddList(column, lengths);
  }

  // Writes one row's list. In Parquet's terms, every value has definition level 1, and repetition
  // level 0 marks the first.
  void AddList(int column, std::span<const int32_t> values) {
    const std::vector<int16_t> defined(values.size(), 1);
    std::vector<int16_t> repeated = defined;
    repeated[0] = 0;
    static_cast<parquet::Int32Writer*>(group_->column(column))
        ->WriteBatch(std::ssize(values), defined.data(), repeated.data(), values.data());
  }

  std::shared_ptr<arrow::io::FileOutputStream> file_;
  std::unique_ptr<parquet::ParquetFileWriter> writer_;
  parquet::RowGroupWriter* group_ = nullptr;
  uint64_t group_tokens_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Exporter>> NewParquetExporter(const std::string& path) {
  auto exporter = std::make_unique<ParquetExporter>();
  TF_RETURN_IF_ERROR(Guarded([&] { exporter->Open(path); }));
  return exporter;
}

}  // namespace tokenfeed::corpus
