// Encoded inputs that are made up rather than tokenized, and tensors as plain numbers.

#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/collation/tensor.h"
#include "core/tokenizer/encoded_input.h"
#include "tests/support/status.h"

namespace tokenfeed {

inline constexpr TokenId kCls = 1;
inline constexpr TokenId kSep = 2;

// [CLS] A [SEP], or [CLS] A [SEP] B [SEP].
inline const TokenFrame& BertFrame(bool pair) {
  static const std::vector<PostProcessorSpec> specs = {
      post_processor_spec::Bert{{"[CLS]", kCls}, {"[SEP]", kSep}}};
  static const TokenFrame single = Must(TokenFrame::Compile(specs, false, true));
  static const TokenFrame both = Must(TokenFrame::Compile(specs, true, true));
  return pair ? both : single;
}

// Texts of `first` and `second` tokens, whose ids count up from `first_id`. Token i of the two has
// the offsets (2i + 1, 2i + 2), or (2i, 2i + 2) if it opens a window, and the word id i. The first
// `excluded` have no label.
inline EncodedInput MakeInput(TokenId first_id, uint32_t first, uint32_t second = 0,
                              const TokenFrame& frame = TokenFrame::Bare(), uint32_t excluded = 0) {
  const auto columns = std::make_shared<TokenColumns>();
  for (uint32_t i = 0; i < first + second; ++i) {
    columns->ids.push_back(first_id + i);
    columns->offsets.push_back({2 * i + 1, 2 * i + 2});
    columns->opening_offsets.push_back({2 * i, 2 * i + 2});
    columns->word_ids.push_back(static_cast<int32_t>(i));
    columns->loss_mask.push_back(i < excluded ? 0 : 1);
  }
  return {.columns = columns,
          .first = {0, first},
          .second = {first, first + second},
          .form = &frame,
          .first_part_excluded = excluded > 0,
          .last_part_excluded = excluded > 0 && excluded >= first + second,
          .any_part_excluded = excluded > 0};
}

using Numbers = std::vector<int64_t>;

template <typename T>
Numbers NumbersAs(const Buffer<char>& data) {
  return {reinterpret_cast<const T*>(data.begin()), reinterpret_cast<const T*>(data.end())};
}

// The elements of the tensor for `field`, which must be among `tensors`.
inline Numbers NumbersOf(const std::vector<Tensor>& tensors, Field field) {
  for (const Tensor& tensor : tensors) {
    if (tensor.field != field) continue;
    if (tensor.type == DataType::kBool) return NumbersAs<uint8_t>(tensor.data);
    if (tensor.type == DataType::kUint16) return NumbersAs<uint16_t>(tensor.data);
    if (tensor.type == DataType::kInt32) return NumbersAs<int32_t>(tensor.data);
    return NumbersAs<int64_t>(tensor.data);
  }
  ADD_FAILURE() << "no tensor for field " << static_cast<int>(field);
  return {};
}

}  // namespace tokenfeed
