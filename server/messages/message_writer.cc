#include "server/messages/message_writer.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <iterator>
#include <utility>

#include "core/base/status.h"
#include "core/base/wire_reader.h"
#include "core/base/work_context.h"
#include "server/messages/copy.h"

namespace tokenfeed::server {
namespace {

constexpr int kVarint = static_cast<int>(WireField::Type::kVarint);
constexpr int kBytes = static_cast<int>(WireField::Type::kBytes);
constexpr int kFixed64 = static_cast<int>(WireField::Type::kFixed64);
constexpr int kFixed32 = static_cast<int>(WireField::Type::kFixed32);

// PutVarint writes up to this many bytes.
constexpr size_t kSlack = sizeof(uint64_t);

uint32_t VarintSize(uint64_t value) { return (std::bit_width(value | 1) * 9 + 64) / 64; }

// Writes a varint of up to 32 bits. It has no branch, since the sizes of token ids are
// unpredictable.
char* PutVarint(uint64_t value32, char* out) {
  const uint32_t size = VarintSize(value32);
  uint64_t bytes = value32;
  bytes += bytes & ~uint64_t{0x7F};
  bytes += bytes & ~uint64_t{0x7FFF};
  bytes += bytes & ~uint64_t{0x7FFFFF};
  bytes += bytes & ~uint64_t{0x7FFFFFFF};
  bytes |= uint64_t{0x80808080} >> (40 - 8 * size);
  std::memcpy(out, &bytes, sizeof(bytes));
  return out + size;
}

}  // namespace

absl::StatusOr<Payload> MessageWriter::Serialize(const Limits& limits, Describe describe) {
  InlineExecutor executor;
  return Serialize(limits, executor, 1,
                   [&](size_t /*part*/, MessageWriter& writer) { describe(writer); });
}

absl::StatusOr<Payload> MessageWriter::Serialize(const Limits& limits, Executor& executor,
                                                 size_t parts, DescribePart describe) {
  std::vector<MessageWriter> writers(parts);
  const auto pass = [&](size_t part) {
    // Work on a local, since neighbours in the vector share cache lines and are written by other
    // threads.
    MessageWriter writer = std::move(writers[part]);
    writer.OpenPiece();
    describe(part, writer);
    writer.ClosePiece();
    writers[part] = std::move(writer);
  };
  TF_RETURN_IF_ERROR(executor.ForEach(parts, pass));
  uint64_t size = 0;
  for (MessageWriter& writer : writers) {
    size += writer.size_;
    writer.StartWriting();
  }
  TF_RETURN_IF_ERROR(limits.CheckReply(size));
  TF_RETURN_IF_ERROR(executor.ForEach(parts, pass));
  if (parts == 1) return std::move(writers.front().payload_);
  Payload payload;
  for (MessageWriter& writer : writers) {
    std::ranges::move(writer.payload_, std::back_inserter(payload));
  }
  return payload;
}

void MessageWriter::Integer(int field, uint64_t value) {
  if (value == 0) return;
  Tag(field, kVarint);
  Varint(value);
}

void MessageWriter::Float(int field, float value) {
  if (value == 0) return;
  Tag(field, kFixed32);
  Raw(&value, sizeof(value));
}

void MessageWriter::Double(int field, double value) {
  if (value == 0) return;
  Tag(field, kFixed64);
  Raw(&value, sizeof(value));
}

void MessageWriter::Packed(int field, std::span<const uint32_t> values) {
  if (!values.empty()) Nested(field, [&] { Varints(values); });
}

void MessageWriter::Donate(int field, Buffer<char>& bytes) {
  if (bytes.empty()) return;
  Tag(field, kBytes);
  Varint(bytes.size());
  ClosePiece();
  if (measuring_) {
    size_ += bytes.size();
  } else {
    payload_.push_back(std::move(bytes));
  }
  OpenPiece();
}

void MessageWriter::String(int field, std::string_view text) {
  Tag(field, kBytes);
  Varint(text.size());
  if (!text.empty()) Raw(text.data(), text.size());
}

void MessageWriter::Nested(int field, absl::FunctionRef<void()> body) {
  Tag(field, kBytes);
  if (!measuring_) {
    Varint(*next_size_++);
    body();
    return;
  }
  const size_t slot = sizes_.size();
  sizes_.push_back(0);
  const size_t piece_slot = piece_slot_;
  const uint64_t start = size_;
  body();
  // A size past 32 bits is never used, as the whole is then over any limit.
  sizes_[slot] = size_ - start;
  // The length precedes the body, so its bytes belong to the buffer in which the body began.
  const uint32_t length_bytes = VarintSize(size_ - start);
  sizes_[piece_slot] += length_bytes;
  piece_start_ += length_bytes;
  size_ += length_bytes;
}

void MessageWriter::Varint(uint64_t value) {
  Checkpoint();
  if (measuring_) {
    size_ += VarintSize(value);
    return;
  }
  for (; value >= 0x80; value >>= 7) *out_++ = static_cast<char>(value | 0x80);
  *out_++ = static_cast<char>(value);
}

void MessageWriter::Varints(std::span<const uint32_t> values) {
  constexpr size_t kStep = 1 << 17;
  for (size_t done = 0; done < values.size(); done += kStep) {
    Checkpoint();
    FewVarints(values.subspan(done, std::min(kStep, values.size() - done)));
  }
}

void MessageWriter::FewVarints(std::span<const uint32_t> values) {
  if (measuring_) {
    // Comparisons rather than VarintSize, for the compiler to vectorize.
    uint64_t size = values.size();
    for (const uint32_t value : values) {
      const auto beyond = [value](int bits) { return value >> bits != 0 ? 1U : 0U; };
      size += beyond(7) + beyond(14) + beyond(21) + beyond(28);
    }
    size_ += size;
    return;
  }
  char* out = out_;
  for (const uint32_t value : values) out = PutVarint(value, out);
  out_ = out;
}

void MessageWriter::Raw(const void* bytes, size_t size) {
  if (measuring_) {
    size_ += size;
  } else {
    CopyInSteps({static_cast<const char*>(bytes), size}, out_);
    out_ += size;
  }
}

void MessageWriter::StartWriting() {
  measuring_ = false;
  next_size_ = sizes_.data();
}

void MessageWriter::OpenPiece() {
  if (measuring_) {
    piece_start_ = size_;
    piece_slot_ = sizes_.size();
    sizes_.push_back(0);
  } else {
    out_ = payload_.emplace_back().Room(*next_size_++ + kSlack);
  }
}

void MessageWriter::ClosePiece() {
  if (measuring_) {
    sizes_[piece_slot_] += size_ - piece_start_;
  } else {
    payload_.back().SetEnd(out_);
  }
}

}  // namespace tokenfeed::server
