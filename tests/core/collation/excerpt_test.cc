#include "core/collation/excerpt.h"

#include "tests/support/encoded.h"

namespace tokenfeed {
namespace {

Numbers Read(Field field, const EncodedInput& input, Span range) {
  Numbers numbers(size_t{range.size()} * ValuesPerToken(field));
  TensorCursor out(DataType::kInt64, numbers.data());
  WriteField(field, input, range, out);
  return numbers;
}

TEST(WriteField, ReadsAnyRangeOfTheFrame) {
  const EncodedInput input = MakeInput(10, 2, 3, BertFrame(true));
  const Numbers ids = {kCls, 10, 11, kSep, 12, 13, 14, kSep};
  for (uint32_t start = 0; start <= ids.size(); ++start) {
    for (uint32_t end = start; end <= ids.size(); ++end) {
      EXPECT_EQ(Read(Field::kIds, input, {start, end}),
                Numbers(ids.begin() + start, ids.begin() + end));
    }
  }
}

TEST(WriteField, LabelsSpecialTokensLikeTheNearestPart) {
  EXPECT_EQ(Read(Field::kLabels, MakeInput(10, 3, 0, BertFrame(false), 2), {0, 5}),
            (Numbers{-100, -100, -100, 12, kSep}));
  EXPECT_EQ(Read(Field::kLabels, MakeInput(10, 1, 0, BertFrame(false), 1), {0, 3}),
            (Numbers{-100, -100, -100}));
}

TEST(Detach, KeepsTheTokensAndFreesTheRest) {
  for (uint32_t start = 0; start < 10; ++start) {
    for (uint32_t end = start + 1; end <= 10; ++end) {
      const Span range = {start, end};
      const EncodedInput input = MakeInput(10, 3, 4, BertFrame(true), 2);
      Excerpt neighbour = {.source = MakeInput(50, 2), .range = {0, 2}};
      Excerpt excerpt = {.source = input, .range = range};
      Detach(std::vector{&neighbour, &excerpt});
      EXPECT_EQ(input.columns.use_count(), 1);
      EXPECT_LE(excerpt.source.columns->ids.size(), 2 + range.size());
      for (const Field field : {Field::kIds, Field::kTypeIds, Field::kWordIds, Field::kLabels}) {
        EXPECT_EQ(Read(field, excerpt.source, excerpt.range), Read(field, input, range));
      }
    }
  }
}

TEST(Detach, KeepsAWindowsOffsets) {
  Excerpt window = {.source = MakeInput(10, 2), .range = {0, 2}};
  Detach(std::vector{&window});
  EXPECT_EQ(Read(Field::kOffsets, window.source, window.range), (Numbers{0, 2, 3, 4}));
}

}  // namespace
}  // namespace tokenfeed
