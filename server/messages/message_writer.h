// Serializing replies straight from the core's results. A generated message would copy each tensor
// twice, allocate for each token's text, and tell its size only once it was built.

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

#include "core/base/buffer.h"
#include "core/base/executor.h"
#include "server/runtime/limits.h"

namespace tokenfeed::server {

// A serialized message, in pieces.
using Payload = std::vector<Buffer<char>>;

// Writes a Protocol Buffers message in two passes. Serialize calls `describe` twice, first to
// measure the message and then to write it, so `describe` must make exactly the same calls both
// times:
//
//   MessageWriter::Serialize(limits, [&](MessageWriter& out) {
//     out.Integer(1, count);
//     out.Nested(2, [&] { out.String(1, name); });
//   });
class MessageWriter {
 public:
  using Describe = absl::FunctionRef<void(MessageWriter&)>;
  using DescribePart = absl::FunctionRef<void(size_t, MessageWriter&)>;

  // Returns the serialized message, or RESOURCE_EXHAUSTED if it would exceed --max-reply-bytes. The
  // payload is allocated only after that check.
  static absl::StatusOr<Payload> Serialize(const Limits& limits, Describe describe);
  // The same for a message that is described in `parts` consecutive parts, which `executor` may run
  // in parallel.
  static absl::StatusOr<Payload> Serialize(const Limits& limits, Executor& executor, size_t parts,
                                           DescribePart describe);

  // As in proto3, these leave out a field that is 0 or empty.
  void Integer(int field, uint64_t value);
  void Float(int field, float value);
  void Double(int field, double value);
  void Packed(int field, std::span<const uint32_t> values);
  // Writes a bytes field by moving `bytes` into the payload, without a copy, in the second pass.
  void Donate(int field, Buffer<char>& bytes);

  // These always write their field.
  void PresentInteger(int field, uint64_t value) {
    Tag(field, /*wire_type=*/0);
    Varint(value);
  }
  void String(int field, std::string_view text);
  // A message or a packed list, whose contents `body` writes.
  void Nested(int field, absl::FunctionRef<void()> body);

  // The elements of a packed list.
  void Varint(uint64_t value);
  void Varints(std::span<const uint32_t> values);

 private:
  void Tag(int field, int wire_type) { Varint(field << 3 | wire_type); }
  void FewVarints(std::span<const uint32_t> values);
  void Raw(const void* bytes, size_t size);
  void StartWriting();
  void OpenPiece();
  void ClosePiece();

  bool measuring_ = true;

  // While measuring.
  uint64_t size_ = 0;
  uint64_t piece_start_ = 0;
  size_t piece_slot_ = 0;
  // The size of each piece and nested field, in the order in which they begin.
  Buffer<uint32_t> sizes_;

  // While writing.
  const uint32_t* next_size_ = nullptr;
  char* out_ = nullptr;
  Payload payload_;
};

}  // namespace tokenfeed::server
