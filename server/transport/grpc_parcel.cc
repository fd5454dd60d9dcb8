#include "server/transport/grpc_parcel.h"

#include <grpc/byte_buffer.h>
#include <grpcpp/support/slice.h>
#include <zlib.h>

#include <algorithm>
#include <new>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"

#include "core/base/buffer.h"
#include "core/base/status.h"
#include "core/base/work_context.h"
#include "server/messages/copy.h"

namespace tokenfeed::server {
namespace {

std::string_view ViewOf(const grpc::Slice& slice) {
  return {reinterpret_cast<const char*>(slice.begin()), slice.size()};
}

// The C++ class does not tell, but asserts that it is laid out as a pointer to the C structure.
bool IsCompressed(const grpc::ByteBuffer& message) {
  static_assert(sizeof(grpc::ByteBuffer) == sizeof(void*));
  const grpc_byte_buffer* raw = *reinterpret_cast<const grpc_byte_buffer* const*>(&message);
  return raw != nullptr && raw->data.raw.compression != GRPC_COMPRESS_NONE;
}

class GrpcParcel final : public Parcel {
 public:
  explicit GrpcParcel(const grpc::ByteBuffer& message)
      : size_(message.Length()), compressed_(IsCompressed(message)) {
    if (!message.Dump(&slices_).ok()) slices_.clear();
  }

  uint64_t size() const override { return size_; }
  bool is_compressed() const override { return compressed_; }

  absl::StatusOr<std::string_view> Open(uint64_t max_bytes) override {
    if (!compressed_ && slices_.size() == 1) return ViewOf(slices_.front());
    if (compressed_) {
      TF_RETURN_IF_ERROR(Inflate(max_bytes));
    } else {
      bytes_.Room(size_);
      for (grpc::Slice& slice : slices_) {
        CopyInSteps(ViewOf(slice), bytes_.Extend(slice.size()));
        Drop(slice);
      }
    }
    return std::string_view(bytes_.data(), bytes_.size());
  }

 private:
  // So that a request is not held twice. Giving memory back, gRPC may run code of its own.
  static void Drop(grpc::Slice& slice) {
    const WorkContext::Scope outside(nullptr);
    slice = grpc::Slice();
  }

  absl::Status Inflate(uint64_t max_bytes) {
    constexpr int kGzipOrZlib = 32;
    constexpr size_t kStepBytes = 128 << 10;
    z_stream stream{};
    if (inflateInit2(&stream, MAX_WBITS + kGzipOrZlib) != Z_OK) throw std::bad_alloc();
    const absl::Cleanup end = [&] { inflateEnd(&stream); };
    int result = Z_OK;
    for (grpc::Slice& slice : slices_) {
      // The input is stepped too, as a great deal of it may inflate to nothing.
      for (std::string_view rest = ViewOf(slice); !rest.empty() || stream.avail_out == 0;) {
        Checkpoint();
        if (result == Z_STREAM_END && rest.empty()) break;
        const size_t given = std::min(rest.size(), kStepBytes);
        const size_t room = std::min<uint64_t>(kStepBytes, max_bytes + 1 - bytes_.size());
        stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(rest.data()));
        stream.avail_in = given;
        stream.next_out = reinterpret_cast<Bytef*>(bytes_.Room(room));
        stream.avail_out = room;
        result = result == Z_STREAM_END ? Z_DATA_ERROR : inflate(&stream, Z_NO_FLUSH);
        if (result == Z_MEM_ERROR) throw std::bad_alloc();
        if (result != Z_OK && result != Z_BUF_ERROR && result != Z_STREAM_END) return Damaged();
        rest.remove_prefix(given - stream.avail_in);
        bytes_.SetEnd(reinterpret_cast<char*>(stream.next_out));
        if (bytes_.size() > max_bytes) return absl::OkStatus();
      }
      Drop(slice);
    }
    return result == Z_STREAM_END || size_ == 0 ? absl::OkStatus() : Damaged();
  }

  static absl::Status Damaged() {
    return absl::InvalidArgumentError("the request is compressed, and is damaged or cut off");
  }

  const uint64_t size_;
  const bool compressed_;
  std::vector<grpc::Slice> slices_;
  Buffer<char> bytes_;
};

}  // namespace

std::unique_ptr<Parcel> TakeParcel(grpc::ByteBuffer& message) {
  auto parcel = std::make_unique<GrpcParcel>(message);
  message.Clear();
  return parcel;
}

}  // namespace tokenfeed::server
