#include "core/collation/tensor.h"

#include <algorithm>
#include <array>

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/collation/extent.h"

namespace tokenfeed {
namespace {

struct TypeTraits {
  const char* name;
  size_t bytes;
  uint64_t max;
};

const TypeTraits& TraitsOf(DataType type) {
  static constexpr std::array<TypeTraits, 4> kTraits = {{{"BOOL", 1, 1},
                                                         {"UINT16", 2, UINT16_MAX},
                                                         {"INT32", 4, INT32_MAX},
                                                         {"INT64", 8, INT64_MAX}}};
  return kTraits[static_cast<size_t>(type)];
}

size_t BytesPerToken(Field field, DataType type) {
  return ValuesPerToken(field) * TraitsOf(type).bytes;
}

}  // namespace

// Calls `writer(out, first, end)` to write each part of out[0] to out[count - 1].
template <typename Writer>
void TensorCursor::Write(size_t count, Writer writer) {
  const auto write_as = [&](auto element) {
    auto* out = static_cast<decltype(element)*>(next_);
    ForEachPart(count, [&](size_t first, size_t end) { writer(out, first, end); });
    next_ = out + count;
  };
  switch (type_) {
    case DataType::kBool:
      return write_as(uint8_t{});
    case DataType::kUint16:
      return write_as(uint16_t{});
    case DataType::kInt32:
      // Written as unsigned, the type of the ids, so that copying ids compiles to a memmove.
      return write_as(uint32_t{});
    case DataType::kInt64:
      return write_as(int64_t{});
  }
}

void TensorCursor::Fill(size_t count, int64_t value) {
  Write(count, [=]<typename T>(T* out, size_t first, size_t end) {
    std::fill(out + first, out + end, static_cast<T>(value));
  });
}

void TensorCursor::Count(size_t count, uint32_t first) {
  Write(count, [=](auto* out, size_t start, size_t end) {
    for (size_t i = start; i < end; ++i) out[i] = first + static_cast<uint32_t>(i);
  });
}

void TensorCursor::Copy(std::span<const uint32_t> values) {
  Write(values.size(), [=](auto* out, size_t first, size_t end) {
    std::copy_n(values.data() + first, end - first, out + first);
  });
}

void TensorCursor::Copy(std::span<const int32_t> values) {
  Write(values.size(), [=](auto* out, size_t first, size_t end) {
    std::copy_n(values.data() + first, end - first, out + first);
  });
}

void TensorCursor::Copy(std::span<const Span> spans) {
  Write(2 * spans.size(), [=](auto* out, size_t first, size_t end) {
    static_assert(kPartSize % 2 == 0);
    out += first;
    for (const Span span : spans.subspan(first / 2, (end - first) / 2)) {
      *out++ = span.start;
      *out++ = span.end;
    }
  });
}

void TensorCursor::CopyLabels(std::span<const uint32_t> ids, const uint8_t* mask) {
  Write(ids.size(), [=](auto* out, size_t first, size_t end) {
    for (size_t i = first; i < end; ++i) {
      const auto id = static_cast<int32_t>(ids[i]);
      out[i] = mask[i] != 0 ? id : kNoLabel;
    }
  });
}

TensorCursor Tensor::At(uint64_t position) {
  return {type, data.data() + position * BytesPerToken(field, type)};
}

DataType TensorOptions::TypeOf(Field field) const {
  switch (field) {
    case Field::kIds:
    case Field::kTypeIds:
      return id_type;
    case Field::kAttentionMask:
    case Field::kSpecialTokensMask:
      return mask_type;
    default:
      return id_type == DataType::kInt64 ? DataType::kInt64 : DataType::kInt32;
  }
}

uint64_t TensorOptions::Bytes(uint64_t positions) const {
  uint64_t bytes = 0;
  for (const Field field : fields) bytes += BytesPerToken(field, TypeOf(field));
  return SaturatingMultiply(bytes, positions);
}

absl::Status TensorOptions::CheckId(std::string_view what, uint32_t id) const {
  if (id <= TraitsOf(id_type).max) return absl::OkStatus();
  return InvalidArgument("id_dtype %s is too narrow for %s, %d", TraitsOf(id_type).name, what, id);
}

std::vector<Tensor> TensorOptions::Allocate(const Shape& shape) const {
  uint64_t positions = 1;
  for (const uint32_t size : shape) positions *= size;
  std::vector<Tensor> tensors;
  for (const Field field : fields) {
    Tensor& tensor = tensors.emplace_back(Tensor{field, TypeOf(field), shape});
    if (ValuesPerToken(field) > 1) tensor.shape.push_back(ValuesPerToken(field));
    tensor.data.resize(positions * BytesPerToken(field, tensor.type));
  }
  return tensors;
}

}  // namespace tokenfeed
