#include "core/records/tables/arrow_bridge.h"

#include <arrow/buffer.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <string>

#include "core/base/allocation.h"
#include "core/text/utf8.h"

namespace tokenfeed {

class ArrowBridge::Pool final : public arrow::MemoryPool {
 public:
  bool refused() const { return refused_; }

  arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t** out) override {
    try {
      if (account_ != nullptr) account_->Charge(size);
    } catch (const std::bad_alloc&) {
      refused_ = true;
      return arrow::Status::OutOfMemory("refused");
    }
    arrow::Status status = arrow::system_memory_pool()->Allocate(size, alignment, out);
    if (!status.ok()) Refund(size);
    return status;
  }

  arrow::Status Reallocate(int64_t old_size, int64_t new_size, int64_t alignment,
                           uint8_t** block) override {
    uint8_t* moved = nullptr;
    ARROW_RETURN_NOT_OK(Allocate(new_size, alignment, &moved));
    std::memcpy(moved, *block, std::min(old_size, new_size));
    Free(std::exchange(*block, moved), old_size, alignment);
    return arrow::Status::OK();
  }

  void Free(uint8_t* block, int64_t size, int64_t alignment) override {
    arrow::system_memory_pool()->Free(block, size, alignment);
    Refund(size);
  }

  // The account keeps the figures.
  int64_t bytes_allocated() const override { return 0; }
  int64_t total_bytes_allocated() const override { return 0; }
  int64_t num_allocations() const override { return 0; }
  std::string backend_name() const override { return "tokenfeed"; }

 private:
  void Refund(int64_t size) {
    if (account_ != nullptr && size > 0) account_->Refund(size);
  }

  MemoryAccount* const account_ =
      WorkContext::current() == nullptr ? nullptr : WorkContext::current()->account();
  bool refused_ = false;
};

class ArrowBridge::File final : public arrow::io::RandomAccessFile {
 public:
  File(ArrowBridge& bridge, InputFile& file, int64_t size)
      : bridge_(bridge), file_(file), size_(size) {}

  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
  arrow::Result<int64_t> GetSize() override { return size_; }
  arrow::Result<int64_t> Tell() const override { return position_; }

  arrow::Status Seek(int64_t position) override {
    position_ = position;
    return arrow::Status::OK();
  }

  arrow::Result<int64_t> Read(int64_t count, void* out) override {
    std::span<char> room(static_cast<char*>(out), Available(count));
    const int64_t start = position_;
    while (!room.empty()) {
      const absl::StatusOr<size_t> read = file_.ReadAt(position_, room);
      bridge_.read_error_.Update(read.status());
      if (!read.ok()) return arrow::Status::IOError("reading failed");
      if (*read == 0) break;
      position_ += static_cast<int64_t>(*read);
      room = room.subspan(*read);
    }
    return position_ - start;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t count) override {
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer,
                          arrow::AllocateBuffer(Available(count), bridge_.pool()));
    ARROW_ASSIGN_OR_RAISE(const int64_t read, Read(count, buffer->mutable_data()));
    return arrow::SliceBuffer(std::move(buffer), 0, read);
  }

 private:
  int64_t Available(int64_t count) const {
    return std::max<int64_t>(0, std::min(count, size_ - position_));
  }

  ArrowBridge& bridge_;
  InputFile& file_;
  int64_t size_;
  int64_t position_ = 0;
};

ArrowBridge::ArrowBridge(std::string_view format)
    : format_(format), pool_(std::make_unique<Pool>()) {}
ArrowBridge::~ArrowBridge() = default;

arrow::MemoryPool* ArrowBridge::pool() { return pool_.get(); }

std::shared_ptr<arrow::io::RandomAccessFile> ArrowBridge::Adapt(InputFile& file, uint64_t bytes) {
  return std::make_shared<File>(*this, file, static_cast<int64_t>(bytes));
}

absl::Status ArrowBridge::Explain(const arrow::Status& status) const {
  constexpr size_t kMaxReasonBytes = 300;
  if (status.ok()) return absl::OkStatus();
  if (pool_->refused() || status.IsOutOfMemory()) throw std::bad_alloc();
  TF_RETURN_IF_ERROR(read_error_);
  std::string reason;
  utf8::AppendLossy(std::string_view(status.message()).substr(0, kMaxReasonBytes), reason);
  return InvalidArgument("it cannot be read as %s: %s", format_, reason);
}

}  // namespace tokenfeed
