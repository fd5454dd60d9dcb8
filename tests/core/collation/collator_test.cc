#include "core/collation/collator.h"

#include "tests/support/encoded.h"

namespace tokenfeed {
namespace {

using enum Field;
using testing::ElementsAre;

constexpr FieldSet kAll = {kIds,     kAttentionMask, kTypeIds,     kSpecialTokensMask,
                           kOffsets, kWordIds,       kSequenceIds, kPositionIds,
                           kLabels};

CollatedBatch Collate(std::vector<EncodedInput> inputs, const CollationOptions& options,
                      const TensorOptions& tensors = {kAll}) {
  const Collator collator = Must(Collator::Create(options, tensors));
  const WindowPlan plan = Must(collator.Plan(std::move(inputs)));
  InlineExecutor executor;
  CollatedBatch batch = Must(collator.Collate(plan.Cut(), executor));
  uint64_t bytes = 0;
  for (const Tensor& tensor : batch.tensors) bytes += tensor.data.size();
  EXPECT_EQ(bytes, tensors.Bytes(collator.Positions(plan.extent)));
  return batch;
}

TEST(Collator, WritesEveryField) {
  const CollatedBatch batch = Collate(
      {MakeInput(10, 2, 1, BertFrame(true))},
      {.truncation = {7}, .padding = Padding::kFixed, .padding_side = Side::kLeft, .pad_id = 9});
  const auto numbers = [&](Field field) { return NumbersOf(batch.tensors, field); };
  EXPECT_EQ(numbers(kIds), (Numbers{9, kCls, 10, 11, kSep, 12, kSep}));
  EXPECT_EQ(numbers(kAttentionMask), (Numbers{0, 1, 1, 1, 1, 1, 1}));
  EXPECT_EQ(numbers(kTypeIds), (Numbers{0, 0, 0, 0, 0, 1, 1}));
  EXPECT_EQ(numbers(kSpecialTokensMask), (Numbers{1, 1, 0, 0, 1, 0, 1}));
  EXPECT_EQ(numbers(kOffsets), (Numbers{0, 0, 0, 0, 0, 2, 3, 4, 0, 0, 4, 6, 0, 0}));
  EXPECT_EQ(numbers(kWordIds), (Numbers{-1, -1, 0, 1, -1, 2, -1}));
  EXPECT_EQ(numbers(kSequenceIds), (Numbers{-1, -1, 0, 0, -1, 1, -1}));
  EXPECT_EQ(numbers(kPositionIds), (Numbers{0, 0, 1, 2, 3, 4, 5}));
  EXPECT_EQ(numbers(kLabels), (Numbers{-100, kCls, 10, 11, kSep, 12, kSep}));
  EXPECT_THAT(batch.tensors[0].shape, ElementsAre(1, 7));
  EXPECT_THAT(batch.tensors[4].shape, ElementsAre(1, 7, 2));
}

TEST(Collator, PutsWindowsAfterTheirMainRow) {
  const CollatedBatch batch =
      Collate({MakeInput(10, 4), MakeInput(20, 1)},
              {.truncation = {.max_length = 3, .return_overflowing = true, .stride = 1}});
  EXPECT_EQ(NumbersOf(batch.tensors, kIds), (Numbers{10, 11, 12, 12, 13, 0, 20, 0, 0}));
  EXPECT_EQ(batch.rows[1].place, 1);
  EXPECT_EQ(batch.rows[1].input_length, 4);
  EXPECT_EQ(batch.rows[2].input_index, 1);
}

TEST(Collator, LeavesUnpaddedRowsEndToEnd) {
  const CollatedBatch batch =
      Collate({MakeInput(10, 2), MakeInput(0, 0), MakeInput(20, 3)}, {.padding = Padding::kNone});
  EXPECT_EQ(NumbersOf(batch.tensors, kIds), (Numbers{10, 11, 20, 21, 22}));
  EXPECT_THAT(batch.row_offsets, ElementsAre(0, 2, 2, 5));
  EXPECT_THAT(batch.tensors[0].shape, ElementsAre(5));
  EXPECT_EQ(batch.seq_len, 3);
}

TEST(Collator, RoundsTheWidthUp) {
  EXPECT_EQ(Collate({MakeInput(10, 9)}, {.pad_to_multiple_of = 8}).seq_len, 16);
  EXPECT_EQ(Collate({}, {.pad_to_multiple_of = 8}).seq_len, 0);
}

TEST(Collator, WritesTheSameNumbersInEveryTypeAndAcrossSlices) {
  std::vector<EncodedInput> inputs;
  inputs.reserve(300);
  for (uint32_t i = 0; i < 300; ++i)
    inputs.push_back(MakeInput(60000 + i, i % 7, 0, BertFrame(false), i % 3));
  const CollationOptions options = {.truncation = {500}, .padding = Padding::kFixed};
  const FieldSet fields = {kIds, kAttentionMask, kLabels};
  const CollatedBatch narrow = Collate(inputs, options, {fields, DataType::kUint16});
  const CollatedBatch wide = Collate(inputs, options, {fields, DataType::kInt64, DataType::kInt32});
  for (const Field field : fields) {
    EXPECT_EQ(NumbersOf(narrow.tensors, field), NumbersOf(wide.tensors, field));
  }
  EXPECT_EQ(NumbersOf(narrow.tensors, kIds)[299 * 500 + 1], 60299);
}

TEST(Collator, CountsAHugeBatchWithoutOverflow) {
  const Collator collator = Must(Collator::Create({{UINT32_MAX}, Padding::kFixed}, {kAll}));
  EXPECT_EQ(collator.Bytes({.rows = UINT32_MAX}), UINT64_MAX);
}

TEST(Collator, NamesWhatIsWrong) {
  EXPECT_THAT(Collator::Create({.padding = Padding::kFixed}, {}), IsInvalid("fixed"));
  EXPECT_THAT(Collator::Create({.truncation = {9}, .pad_to_multiple_of = 8}, {}),
              IsInvalid("pad_to_multiple_of"));
  EXPECT_THAT(Collator::Create({{.max_length = 4, .return_overflowing = true, .stride = 4}}, {}),
              IsInvalid("stride"));
  EXPECT_THAT(Collator::Create({.pad_id = 70000}, {.id_type = DataType::kUint16}),
              IsInvalid("pad_token_id"));
  EXPECT_THAT(Must(Collator::Create({.truncation = {2}}, {}))
                  .Plan({MakeInput(0, 5), MakeInput(0, 5, 0, BertFrame(false))}),
              IsInvalid("input 1: "));
}

}  // namespace
}  // namespace tokenfeed
