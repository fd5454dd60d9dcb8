// Megatron's indexed data set. The .bin file is all the ids. The .idx file is a header, and then
// each sequence's length, each one's place in the .bin file, and each document's first sequence.

#include <cerrno>
#include <cstdint>
#include <fstream>
#include <string_view>
#include <utility>

#include "core/base/status.h"
#include "server/corpus/exporter.h"

namespace tokenfeed::corpus {
namespace {

constexpr std::string_view kMagic("MMIDIDX\0\0", 9);
constexpr uint64_t kVersion = 1;
constexpr uint8_t kInt32Code = 4;
constexpr uint8_t kUint16Code = 8;

class MegatronExporter final : public Exporter {
 public:
  MegatronExporter(const std::string& bin_path, const std::string& idx_path, DataType type)
      : bin_(bin_path, std::ios::binary),
        idx_(idx_path, std::ios::binary),
        is_narrow_(type == DataType::kUint16) {}

  absl::Status Add(Layout::Tensors& batch) override {
    const CollatedBatch& collated = std::get<CollatedBatch>(batch);
    for (const Excerpt& row : collated.rows) {
      if (row.length() > 0) lengths_.push_back(row.length());
    }
    const Buffer<char>& ids = collated.tensors[0].data;
    bin_.write(ids.data(), static_cast<std::streamsize>(ids.size()));
    return status();
  }

  absl::Status Finish() override {
    const uint64_t count = lengths_.size();
    idx_ << kMagic;
    Put(kVersion);
    Put(is_narrow_ ? kUint16Code : kInt32Code);
    Put(count);
    Put(count + 1);
    for (const uint32_t length : lengths_) Put(length);
    uint64_t place = 0;
    for (const uint64_t length : lengths_)
      Put(std::exchange(place, place + length * (is_narrow_ ? 2 : 4)));
    for (uint64_t document = 0; document <= count; ++document) Put(document);
    bin_.close();
    idx_.close();
    return status();
  }

  absl::Status status() const {
    return bin_ && idx_ ? absl::OkStatus() : absl::ErrnoToStatus(errno, "writing");
  }

 private:
  template <typename Number>
  void Put(Number number) {
    idx_.write(reinterpret_cast<const char*>(&number), sizeof(number));
  }

  std::ofstream bin_;
  std::ofstream idx_;
  bool is_narrow_;
  Buffer<uint32_t> lengths_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Exporter>> NewMegatronExporter(const std::string& bin_path,
                                                              const std::string& idx_path,
                                                              DataType type) {
  auto exporter = std::make_unique<MegatronExporter>(bin_path, idx_path, type);
  TF_RETURN_IF_ERROR(exporter->status());
  return exporter;
}

}  // namespace tokenfeed::corpus
