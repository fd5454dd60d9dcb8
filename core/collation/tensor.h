#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"

#include "core/base/buffer.h"
#include "core/collation/fields.h"
#include "core/text/span.h"

namespace tokenfeed {

enum class DataType { kBool, kUint16, kInt32, kInt64 };

using Shape = absl::InlinedVector<uint32_t, 3>;

// Writes consecutive elements of a type that is chosen at run time. Long writes pass checkpoints.
class TensorCursor {
 public:
  // `data` is aligned for `type`, and has room for all that will be written.
  TensorCursor(DataType type, void* data) : type_(type), next_(data) {}

  void Fill(size_t count, int64_t value);
  // Writes first, first + 1, ...
  void Count(size_t count, uint32_t first);
  void Copy(std::span<const uint32_t> values);
  void Copy(std::span<const int32_t> values);
  // Writes the start and the end of each.
  void Copy(std::span<const Span> spans);
  // Writes each id whose entry in `mask` is not 0, and kNoLabel for the others.
  void CopyLabels(std::span<const uint32_t> ids, const uint8_t* mask);

 private:
  template <typename Writer>
  void Write(size_t count, Writer writer);

  DataType type_;
  void* next_;
};

// One field of a batch, as a dense array in row-major order.
struct Tensor {
  Field field = Field::kIds;
  DataType type = DataType::kInt32;
  Shape shape;
  Buffer<char> data;

  // A cursor at a token's position in the flattened batch.
  TensorCursor At(uint64_t position);
};

// Which tensors a batch has, and their types.
struct TensorOptions {
  FieldSet fields = {Field::kIds};
  DataType id_type = DataType::kInt32;
  DataType mask_type = DataType::kBool;

  DataType TypeOf(Field field) const;

  // The bytes of all the tensors together.
  uint64_t Bytes(uint64_t positions) const;

  // INVALID_ARGUMENT if `id`, described as `what`, does not fit id_type.
  absl::Status CheckId(std::string_view what, uint32_t id) const;

  // An uninitialized tensor for each field. The offsets get a last dimension of 2.
  std::vector<Tensor> Allocate(const Shape& shape) const;
};

}  // namespace tokenfeed
