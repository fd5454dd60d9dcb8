#include "core/packing/packer.h"

#include <map>
#include <random>

#include "tests/support/encoded.h"

namespace tokenfeed {
namespace {

using enum Field;
using testing::ElementsAre;
using testing::HasSubstr;

absl::StatusOr<Packing> Plan(const std::vector<EncodedInput>& inputs,
                             const PackingOptions& options) {
  return Must(Packer::Create(options, {})).Plan(inputs, [](uint64_t) { return absl::OkStatus(); });
}

PackedBatch Write(Rows rows, const PackingOptions& options) {
  InlineExecutor executor;
  return Must(WriteRows(std::move(rows), options,
                        {{Field::kIds, Field::kAttentionMask, Field::kTypeIds, Field::kPositionIds,
                          Field::kLabels, Field::kSegmentIds, Field::kSpecialTokensMask}},
                        executor));
}

TEST(Packer, WritesEveryField) {
  const PackingOptions options = {.max_length = 13,
                                  .strategy = PackingStrategy::kSequential,
                                  .pad_id = 7,
                                  .separator_id = 8,
                                  .appended_eos_id = 9,
                                  .first_position = 2};
  const std::vector inputs = {MakeInput(10, 1, 1, BertFrame(true)),
                              MakeInput(20, 3, 0, TokenFrame::Bare(), 2)};
  const PackedBatch batch = Write(Must(Plan(inputs, options)).rows, options);
  const auto numbers = [&](Field field) { return NumbersOf(batch.tensors, field); };
  EXPECT_EQ(numbers(kIds), (Numbers{kCls, 10, kSep, 11, kSep, 9, 8, 20, 21, 22, 9, 7, 7}));
  EXPECT_EQ(numbers(kAttentionMask), (Numbers{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0}));
  EXPECT_EQ(numbers(kTypeIds), (Numbers{0, 0, 0, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0}));
  EXPECT_EQ(numbers(kPositionIds), (Numbers{2, 3, 4, 5, 6, 7, 8, 2, 3, 4, 5, 2, 3}));
  EXPECT_EQ(numbers(kSegmentIds), (Numbers{1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 0, 0}));
  EXPECT_EQ(numbers(kLabels),
            (Numbers{-100, 10, kSep, 11, kSep, 9, -100, -100, -100, 22, 9, -100, -100}));
  EXPECT_THAT(batch.boundaries, ElementsAre(Span{0, 6}, Span{7, 11}));
  EXPECT_THAT(batch.cu_seqlens, ElementsAre(0, 7, 11, 13));
  EXPECT_EQ(batch.max_seqlen, 7);
}

TEST(Packer, AppendsTheEndTokenOnceAndLabelsItLikeTheLastPart) {
  const PackingOptions options = {
      .max_length = 3, .strategy = PackingStrategy::kSequential, .appended_eos_id = 9};
  const std::vector inputs = {MakeInput(7, 3), MakeInput(20, 2, 0, TokenFrame::Bare(), 2),
                              MakeInput(30, 3)};
  const PackedBatch batch = Write(Must(Plan(inputs, options)).rows, options);
  EXPECT_EQ(NumbersOf(batch.tensors, kIds), (Numbers{7, 8, 9, 20, 21, 9, 30, 31, 32, 9, 0, 0}));
  EXPECT_EQ(NumbersOf(batch.tensors, kLabels),
            (Numbers{-100, 8, 9, -100, -100, -100, -100, 31, 32, -100, -100, -100}));
}

TEST(Packer, ConcatenatesUpToEachRowsEdge) {
  const PackingOptions options = {
      .max_length = 4, .strategy = PackingStrategy::kConcatenate, .separator_id = 8};
  const std::vector inputs = {MakeInput(10, 2), MakeInput(20, 4), MakeInput(30, 1)};
  EXPECT_EQ(NumbersOf(Write(Must(Plan(inputs, options)).rows, options).tensors, kIds),
            (Numbers{10, 11, 8, 20, 21, 22, 23, 0, 30, 0, 0, 0}));
}

TEST(Packer, AppliesEachOverlongPolicy) {
  using enum OverlongPolicy;
  const std::vector inputs = {MakeInput(10, 12), MakeInput(30, 4, 4, BertFrame(true))};
  const auto plan = [&](OverlongPolicy policy) {
    return Plan(inputs, {.max_length = 5, .overlong = policy});
  };
  EXPECT_EQ(Must(plan(kSplit)).stats.dropped_tokens, 0);
  EXPECT_EQ(Must(plan(kTruncate)).stats.dropped_tokens, 13);
  EXPECT_EQ(Must(plan(kSkip)).stats.skipped_inputs, 2);
  EXPECT_THAT(plan(kReject), IsInvalid("input 0: its 12 tokens"));
  const Packing usual = Must(plan(kSplitUnlessSpoilt));
  ASSERT_EQ(usual.skipped.size(), 1);
  EXPECT_EQ(usual.skipped[0].index, 1);
  EXPECT_THAT(usual.skipped[0].reason, HasSubstr("spoil"));
}

TEST(Packer, PacksOrCountsEveryToken) {
  std::mt19937 random(1);
  const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
  for (int round = 0; round < 500; ++round) {
    PackingOptions options = {.max_length = 1 + below(20),
                              .strategy = static_cast<PackingStrategy>(below(7)),
                              .overlong = static_cast<OverlongPolicy>(below(4)),
                              .max_sequences_per_pack = below(4),
                              .min_sequence_length = below(4)};
    if (below(2) == 0) options.separator_id = 8;
    std::vector<EncodedInput> inputs;
    uint64_t tokens = 0;
    for (uint32_t i = below(30); i > 0; --i) {
      tokens += inputs.emplace_back(MakeInput(100 * (inputs.size() + 1), below(40))).length();
    }
    Packing packing = Must(Plan(inputs, options));
    const PackingStats& stats = packing.stats;
    ASSERT_EQ(stats.packed_tokens + stats.dropped_tokens, tokens);
    ASSERT_EQ(stats.skipped_inputs, packing.skipped.size());
    ASSERT_LE(stats.rows_lower_bound, stats.rows);
    ASSERT_GE(stats.rows_lower_bound * options.max_length, stats.packed_tokens);

    const Numbers ids = NumbersOf(Write(std::move(packing.rows), options).tensors, kIds);
    ASSERT_EQ(ids.size(), stats.rows * options.max_length);
    std::map<int64_t, size_t> counts;
    for (const int64_t id : ids) ++counts[id];
    ASSERT_EQ(std::distance(counts.lower_bound(100), counts.end()), stats.packed_tokens);
    ASSERT_EQ(ids.size() - counts[0] - counts[8], stats.packed_tokens);
    ASSERT_NEAR(stats.efficiency * ids.size(), ids.size() - counts[0], 0.01);
  }
}

TEST(Packer, AsksBeforeItCuts) {
  const Packer packer = Must(Packer::Create({.max_length = 1}, {}));
  const auto refuse = [](uint64_t bytes) { return InvalidArgument("%d", bytes); };
  EXPECT_THAT(packer.Plan(std::vector{MakeInput(0, 1000)}, refuse),
              IsInvalid(std::to_string(packer.Bytes({1000, 1000})).c_str()));
}

TEST(Packer, NamesABadOption) {
  EXPECT_THAT(Packer::Create({}, {}), IsInvalid("max_length"));
  EXPECT_THAT(Packer::Create({.max_length = 2, .first_position = INT32_MAX}, {}),
              IsInvalid("first_position"));
  EXPECT_THAT(Packer::Create({.max_length = 2, .separator_id = UINT32_MAX}, {}),
              IsInvalid("separator_token_id"));
}

}  // namespace
}  // namespace tokenfeed
