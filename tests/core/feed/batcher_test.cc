#include "core/feed/batcher.h"

#include <random>
#include <set>

#include "core/packing/strategy.h"
#include "tests/support/encoded.h"

namespace tokenfeed {
namespace {

using testing::ElementsAre;
using Batches = std::vector<PlannedBatch>;

BatchOptions Collating(const CollationOptions& options, uint32_t batch_size) {
  return {Layout::Of(Must(Collator::Create(options, {}))), batch_size};
}

BatchOptions Packs(const PackingOptions& options, uint32_t batch_size) {
  return {Layout::Of(Must(Packer::Create(options, {}))), batch_size};
}

void Drain(Batcher& batcher, Batches& batches) {
  while (auto batch = batcher.Next()) batches.push_back(*std::move(batch));
}

// Token j of input i has the id 1000i + j.
Batches Feed(Batcher& batcher, const std::vector<uint32_t>& lengths, bool flush = true) {
  Batches batches;
  for (size_t i = 0; i < lengths.size(); ++i) {
    EXPECT_OK(batcher.Add(MakeInput(1000 * i, lengths[i])));
    Drain(batcher, batches);
  }
  if (flush) batcher.Flush();
  Drain(batcher, batches);
  return batches;
}

std::vector<size_t> RowCounts(const Batches& batches) {
  std::vector<size_t> counts;
  for (const PlannedBatch& batch : batches) counts.push_back(batch.rows.size());
  return counts;
}

Numbers IdsOf(const Excerpt& excerpt) {
  Numbers ids(excerpt.length());
  TensorCursor out(DataType::kInt64, ids.data());
  WriteField(Field::kIds, excerpt.source, excerpt.range, out);
  return ids;
}

std::vector<uint32_t> RandomLengths(size_t count, uint32_t longest, std::mt19937& random) {
  std::vector<uint32_t> lengths(count);
  for (uint32_t& length : lengths) length = 1 + random() % longest;
  return lengths;
}

// Appends the rows' ids, and checks that each row keeps to the packing's limits.
void CollectRows(const Rows& rows, const PackingOptions& packing, Numbers& ids) {
  for (size_t row = 0; row < rows.size(); ++row) {
    OpenRow filled(packing.limits());
    for (uint32_t at = rows[row].start; at < rows[row].end; ++at) {
      ASSERT_LE(rows.excerpts[at].length(), filled.room());
      filled.Add(rows.excerpts[at].length());
      std::ranges::copy(IdsOf(rows.excerpts[at]), std::back_inserter(ids));
    }
  }
}

TEST(Batcher, KeepsToItsLimitsAndLosesNoToken) {
  std::mt19937 random(1);
  const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
  for (int round = 0; round < 400; ++round) {
    const uint32_t width = 1 + below(30);
    const uint32_t lookahead = 1 + below(20);
    const PackingOptions packing = {.max_length = width,
                                    .strategy = static_cast<PackingStrategy>(below(7)),
                                    .separator_id = below(2) ? std::optional(8U) : std::nullopt,
                                    .max_sequences_per_pack = below(4)};
    BatchOptions batching =
        below(3) > 0 ? Packs(packing, 1 + below(5))
                     : Collating({{.max_length = width, .return_overflowing = true}}, 1 + below(5));
    batching.group_by_length = below(2) == 0;
    batching.max_batch_tokens = below(2) * below(80);
    const std::vector<uint32_t> lengths = RandomLengths(below(60), 40, random);
    Batcher batcher(batching, lookahead);
    const Batches batches = Feed(batcher, lengths);

    Numbers ids;
    for (size_t i = 0; i < batches.size(); ++i) {
      const PlannedBatch& batch = batches[i];
      ASSERT_EQ(batch.index, i);
      ASSERT_LE(batch.rows.size(), batching.batch_size);
      if (batching.max_batch_tokens > 0 && batch.rows.size() > 1) {
        ASSERT_LE(batch.rows.size() * batch.extent.longest, batching.max_batch_tokens);
      }
      if (batching.max_batch_tokens == 0 && i + 1 < batches.size()) {
        ASSERT_EQ(batch.rows.size(), batching.batch_size);
      }
      CollectRows(batch.rows, packing, ids);
    }
    Numbers expected;
    for (size_t i = 0; i < lengths.size(); ++i) {
      for (uint32_t j = 0; j < lengths[i]; ++j)
        expected.push_back(static_cast<int64_t>(1000 * i + j));
    }
    std::ranges::sort(ids);
    ASSERT_EQ(ids, expected) << "round " << round;
  }
}

TEST(Batcher, GivesAFullBatchAtOnce) {
  Batcher by_rows(Collating({}, 2), 100);
  EXPECT_THAT(RowCounts(Feed(by_rows, {1, 1, 1, 1, 1}, false)), ElementsAre(2, 2));
  BatchOptions batching = Packs({.max_length = 4, .strategy = PackingStrategy::kConcatenate}, 100);
  batching.max_batch_tokens = 11;
  Batcher by_tokens(batching, 100);
  EXPECT_THAT(RowCounts(Feed(by_tokens, {3, 5}, false)), ElementsAre(2));
}

TEST(Batcher, GroupsLikeLengthsAcrossTurns) {
  BatchOptions batching = Collating({}, 2);
  batching.group_by_length = true;
  Batcher batcher(batching, 3);
  std::vector<uint64_t> tokens;
  for (const PlannedBatch& batch : Feed(batcher, {9, 1, 1, 1, 9, 1})) {
    tokens.push_back(batch.extent.tokens);
  }
  EXPECT_THAT(tokens, ElementsAre(2, 18, 2));
}

TEST(Batcher, PacksAStreamAlmostAsWellAsTheWhole) {
  std::mt19937 random(1);
  const std::vector<uint32_t> lengths = RandomLengths(3000, 100, random);
  Batcher batcher(Packs({.max_length = 128}, 1), 64);
  const size_t rows = Feed(batcher, lengths).size();
  EXPECT_EQ(batcher.stats()->rows, rows);
  EXPECT_LE(rows, 1.01 * PlanRows(lengths, {128}, PackingStrategy::kBestFit).rows());
}

TEST(Batcher, HoldsNoMoreThanTheLookaheadAndNoInputForEver) {
  // The first input fits with none of the others, and its row is always the emptiest.
  std::vector<uint32_t> lengths(200, 9);
  lengths[0] = 2;
  Batcher batcher(Packs({.max_length = 10}, 1), 10);
  std::set<uint64_t> sent;
  for (const PlannedBatch& batch : Feed(batcher, lengths, false)) {
    sent.insert(batch.rows.excerpts[0].input_index);
  }
  EXPECT_TRUE(sent.contains(0));
  EXPECT_GE(sent.size(), 190);
}

TEST(Batcher, GivesBillionsOfWindowsOneBatchAtATime) {
  const CollationOptions options = {{.max_length = 5, .return_overflowing = true}};
  Batcher batcher(Collating(options, 4), 100);
  ASSERT_OK(batcher.Add(MakeInput(0, 60000, 60000, BertFrame(true))));
  EXPECT_EQ(batcher.Next()->rows.size(), 4);

  Batcher unlimited(Collating(options, UINT32_MAX), 100, /*max_batch_bytes=*/1000);
  ASSERT_OK(unlimited.Add(MakeInput(0, 60000, 60000, BertFrame(true))));
  EXPECT_GT(unlimited.batching().Bytes(unlimited.Next()->extent), 1000);
}

TEST(Batcher, LetsGoOfWhatWasCutOff) {
  Batcher batcher(Collating({.truncation = {2}}, 100), 100);
  std::vector<std::weak_ptr<const TokenColumns>> columns;
  for (TokenId i = 0; i < 30; ++i) {
    auto big = std::make_shared<TokenColumns>();
    big->ids.Append(500'000, i);
    columns.push_back(big);
    ASSERT_OK(batcher.Add(EncodedInput{std::move(big), {0, 500'000}}));
    ASSERT_FALSE(batcher.Next());
    EXPECT_LE(std::ranges::count(columns, false, &std::weak_ptr<const TokenColumns>::expired), 4);
  }
  batcher.Flush();
  const PlannedBatch batch = *batcher.Next();
  for (TokenId i = 0; i < 30; ++i) EXPECT_THAT(IdsOf(batch.rows.excerpts[i]), ElementsAre(i, i));
}

TEST(Batcher, HoldsBackOnlySoManyTokensAndKnowsTheirBytes) {
  const std::vector<uint32_t> lengths(100, 50);
  Batcher patient(Packs({.max_length = 100}, 1), 1000);
  EXPECT_TRUE(Feed(patient, lengths, /*flush=*/false).empty());
  EXPECT_GE(patient.HeldBytes(), 5000 * sizeof(uint32_t));

  Batcher limited(Packs({.max_length = 100}, 1), 1000, UINT64_MAX, /*max_waiting_tokens=*/500);
  EXPECT_GE(Feed(limited, lengths, /*flush=*/false).size(), 45);
  EXPECT_LT(limited.HeldBytes(), patient.HeldBytes() / 4);
}

TEST(Batcher, FailsAtABadInputOrReportsIt) {
  BatchOptions batching = Packs({.max_length = 4, .overlong = OverlongPolicy::kReject}, 1);
  Batcher strict(batching, 10);
  Feed(strict, {1}, false);
  EXPECT_THAT(strict.Add(InvalidArgument("bad")), IsInvalid("input 1: bad"));

  batching.skip_bad_inputs = true;
  Batcher lenient(batching, 10);
  EXPECT_EQ(Must(lenient.Add(InvalidArgument("bad")))->reason, "bad");
  EXPECT_EQ(Must(lenient.Add(MakeInput(0, 5)))->index, 1);
  EXPECT_EQ(Feed(lenient, {3}).size(), 1);
  const PackingStats stats = *lenient.stats();
  EXPECT_EQ(stats.inputs, 3);
  EXPECT_EQ(stats.skipped_inputs, 2);
  EXPECT_EQ(stats.dropped_tokens, 5);
}

TEST(Batcher, KnowsHowLongItsInputsHaveWaited) {
  Batcher batcher(Collating({}, 2), 10);
  const auto add = [&](int second) {
    EXPECT_OK(batcher.Add(MakeInput(0, 1), absl::FromUnixSeconds(second)));
    while (batcher.Next()) {
    }
    return batcher.OldestArrival();
  };
  EXPECT_EQ(add(1), absl::FromUnixSeconds(1));
  EXPECT_EQ(add(2), absl::InfiniteFuture());
  EXPECT_EQ(add(3), absl::FromUnixSeconds(3));
}

}  // namespace
}  // namespace tokenfeed
