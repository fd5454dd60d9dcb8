#include "core/dataset/planner.h"

#include <map>
#include <set>

#include "absl/strings/str_join.h"

#include "core/base/sha256.h"
#include "core/dataset/share.h"
#include "tests/support/dataset_fixture.h"

namespace tokenfeed {
namespace {

using enum PackingStrategy;
using testing::ElementsAre;

class PlannerTest : public DatasetTest {
 protected:
  PlannerTest() {
    root_.Write("a.jsonl", AsJsonLines(texts_));
    spec_.shuffle_seed = 5;
  }

  // The fingerprint, and the digest of the list of batches.
  std::vector<std::string> Pin() {
    return {Must(Load())->fingerprint(), Sha256Of(absl::StrJoin(Must(List()), "\n"))};
  }

  // The mean length of the excerpts in the first quarter of the epoch, over that in the last.
  double Drift() {
    const std::vector<Rows> batches = AllBatches(*Must(Load()));
    const auto mean = [](std::span<const Rows> part) {
      Extent extent;
      for (const Rows& rows : part) {
        for (const Excerpt& excerpt : rows.excerpts) extent += Extent::OfRow(excerpt.length());
      }
      return static_cast<double>(extent.tokens) / static_cast<double>(extent.excerpts);
    };
    return mean(std::span(batches).first(batches.size() / 4)) /
           mean(std::span(batches).last(batches.size() / 4));
  }

  std::vector<std::string> texts_ = MakeTexts(600, 40);
};

// Users' checkpoints hold these fingerprints, and count these batches. If one of these tests fails,
// do not change its values: the new behaviour needs a new kPlannerVersion, beside the old.
using CheckpointTest = PlannerTest;

TEST_F(CheckpointTest, BestFit) {
  spec_.batching = Packed({.max_length = 64, .strategy = kBestFit, .appended_eos_id = 4}, 4);
  EXPECT_THAT(Pin(),
              ElementsAre("v1-f83b083f4d1bae6a89b7dec8e4f2a634ef22ae7385bba753990c22a7ebac1532",
                          "d48af0bce8cc2dcd2382744a696e01aedad09dbfb3221a4744ccebf0c2f6b14e"));
  spec_.shuffle_seed.reset();
  EXPECT_THAT(Pin(),
              ElementsAre("v1-55c352165e6e202d6d4872782fa35be438ecd66668f3d8899ff401dab879a8ac",
                          "066c69a481305f58ffdf36869bb3b02946fcabc03213ec26ed124cf18eb75d19"));
}

TEST_F(CheckpointTest, Densest) {
  root_.Write("a.jsonl", AsJsonLines(MakeTexts(3000, 40)));
  std::string pins;
  uint64_t rows_saved = 0;
  for (const uint32_t max_length : {48, 80, 100, 128, 512}) {
    spec_.batching = Packed({.max_length = max_length, .strategy = kBestFit}, 4);
    rows_saved += Must(Load())->stats()->rows;
    spec_.batching = Packed({.max_length = max_length, .strategy = kDensest}, 4);
    rows_saved -= Must(Load())->stats()->rows;
    pins += absl::StrJoin(Pin(), " ");
  }
  EXPECT_GT(rows_saved, 0);  // Or the search would not be pinned.
  EXPECT_EQ(Sha256Of(pins), "8145580fa61d03ba3ed01b260e9133ad13a6f104879e2ef72b77b5cb631fbf5a");
}

TEST_F(CheckpointTest, OtherStrategies) {
  std::string pins;
  spec_.epoch = 3;
  for (const auto strategy : {kFirstFit, kSimilarLength, kRandom, kSequential, kConcatenate}) {
    spec_.batching =
        Packed({.max_length = 64, .strategy = strategy, .separator_id = 4, .seed = 9}, 4);
    pins += absl::StrJoin(Pin(), " ");
  }
  EXPECT_EQ(Sha256Of(pins), "9f9ccc500361819a12637ffca6f99f392048f47b6527f44b8db56bd841573f0d");
}

TEST_F(CheckpointTest, Collated) {
  spec_.batching =
      Collated({.truncation = {.max_length = 48, .return_overflowing = true, .stride = 8}}, 2);
  EXPECT_THAT(Pin(),
              ElementsAre("v1-546700177f90acf9d45111dcb4189a500b7f728ac9f67b8bc759f7b4555dd4d4",
                          "324ec8b6607ba3449fbaafceffb6b73d87e6d63b93c9c7fab9232140944f4111"));
  spec_.batching.group_by_length = true;
  spec_.batching.max_batch_tokens = 90;
  EXPECT_THAT(Pin(),
              ElementsAre("v1-1ef60380c8f4b4dd4fcabe8c97c33bea5330cc8d4de9b7068d5f1db94603ea5b",
                          "43f57ed9be1f474ddd0de1c4b1375e774cc136ae3ddd2d44e405e99a8d85fb83"));
}

TEST_F(CheckpointTest, ContentOfSeveralBlocks) {
  root_.Write("b.txt", std::string(600'000, '\n'));
  EXPECT_EQ(Must(Load())->fingerprint(),
            "v1-d77c00a75344823530717850880a529d86c1a1fc0d3504bc9ba255f22162c874");
}

TEST_F(CheckpointTest, RecordsOfAnArrayAndAHoldout) {
  root_.Write("b.json", R"([{"text": "the token"}, {"text": "feed", "id": 1}])");
  spec_.recipe.columns.holdout = {0.25, true};
  EXPECT_THAT(Pin(),
              ElementsAre("v1-194d3fb4fd7252cd90736582d7603feb52ce57302ffcc0da7733519a09a48dc8",
                          "d0e49fe5604618a0772c3d1dba276a57f2665f8a6080b48df632082bd477ce69"));
}

TEST_F(PlannerTest, PacksEveryTokenOnce) {
  const std::vector<Input> inputs(texts_.begin(), texts_.end());
  const auto encoded = Must(encoders_.encode(inputs, {}, supervisor_));
  for (const auto strategy : {kDensest, kBestFit, kRandom, kSequential, kConcatenate}) {
    spec_.batching = Packed({.max_length = 32, .strategy = strategy}, 7);
    std::map<uint64_t, std::map<uint32_t, std::vector<int32_t>>> pieces;
    for (const Rows& rows : AllBatches(*Must(Load()))) {
      for (const Excerpt& piece : rows.excerpts) {
        const auto ids = ValuesOf(Field::kIds, piece);
        EXPECT_TRUE(pieces[piece.input_index].emplace(piece.place, ids).second);
      }
    }
    for (size_t i = 0; i < texts_.size(); ++i) {
      std::vector<int32_t> joined;
      for (const auto& [place, ids] : pieces[i])
        joined.insert(joined.end(), ids.begin(), ids.end());
      ASSERT_EQ(joined, ValuesOf(Field::kIds, {*encoded[i], {0, encoded[i]->length()}}));
    }
  }
}

TEST_F(PlannerTest, DoesNotPutLongSequencesFirst) {
  for (const auto seed : {std::optional<uint64_t>(5), std::optional<uint64_t>()}) {
    spec_.shuffle_seed = seed;
    spec_.batching = Packed({.max_length = 128}, 2);
    EXPECT_NEAR(Drift(), 1, 0.3);
    spec_.batching = Collated({}, 2);
    spec_.batching.group_by_length = true;
    EXPECT_NEAR(Drift(), 1, 0.3);
  }
}

TEST_F(PlannerTest, GroupsByLengthAndKeepsTheShortBatchLast) {
  spec_.batching = Collated({}, 7);
  spec_.batching.group_by_length = true;
  const auto epoch = Must(Load());
  for (uint64_t i = 0; i < epoch->batches(); ++i) {
    const Extent extent = Must(epoch->Find(i)).extent;
    EXPECT_EQ(extent.rows, i + 1 < epoch->batches() ? 7 : 600 % 7);
    EXPECT_LT(extent.longest * extent.rows - extent.tokens, 100);
  }
}

TEST_F(PlannerTest, EachOptionMovesTheFingerprint) {
  std::set<std::string> seen;
  const auto is_new = [&] { return seen.insert(Fingerprint(spec_, "content")).second; };
  for (const PackingOptions& options :
       std::vector<PackingOptions>{{8},
                                   {9},
                                   {8, kBestFit},
                                   {8, kDensest, OverlongPolicy::kSkip},
                                   {.max_length = 8, .pad_id = 1},
                                   {.max_length = 8, .separator_id = 0},
                                   {.max_length = 8, .appended_eos_id = 0},
                                   {.max_length = 8, .max_sequences_per_pack = 1},
                                   {.max_length = 8, .min_sequence_length = 2},
                                   {.max_length = 8, .seed = 1},
                                   {.max_length = 8, .first_position = 2}}) {
    spec_.batching = Packed(options, 4);
    EXPECT_TRUE(is_new()) << seen.size();
  }
  for (const CollationOptions& options :
       std::vector<CollationOptions>{{},
                                     {{8}},
                                     {{8, Side::kLeft}},
                                     {{8, Side::kRight, TruncationStrategy::kOnlyFirst}},
                                     {{.return_overflowing = true}},
                                     {{.stride = 1}},
                                     {.padding = Padding::kNone},
                                     {.padding_side = Side::kLeft},
                                     {.pad_to_multiple_of = 8},
                                     {.pad_id = 1},
                                     {.appended_eos_id = 0},
                                     {.first_position = 2}}) {
    spec_.batching = Collated(options, 4);
    EXPECT_TRUE(is_new()) << seen.size();
  }
  spec_.recipe.options.add_special_tokens = false;
  EXPECT_TRUE(is_new());
  spec_.recipe.columns.parts[0].first = "body";
  EXPECT_TRUE(is_new());
  spec_.recipe.columns.holdout.fraction = 0.5;
  EXPECT_TRUE(is_new());
  spec_.recipe.columns.holdout.take = true;
  EXPECT_TRUE(is_new());
  spec_.batching.skip_unlabelled = true;
  EXPECT_TRUE(is_new());
  spec_.recipe.options = WithColumnsFor({Field::kOffsets, Field::kLabels}, spec_.recipe.options);
  EXPECT_FALSE(is_new());
}

TEST_F(PlannerTest, NamesARecordThatTheLayoutRejects) {
  spec_.batching = Packed({.max_length = 3, .overlong = OverlongPolicy::kReject}, 4);
  EXPECT_THAT(Load(), IsInvalid("a.jsonl:1: its"));
  spec_.batching.skip_bad_inputs = true;
  EXPECT_THAT(Must(Must(Load())->Skipped(0)).reason, testing::StartsWith("a.jsonl:1: its"));
}

TEST_F(PlannerTest, RefusesEndlessWindows) {
  const std::string text = absl::StrJoin(texts_, " ");
  root_.Write("a.jsonl", R"({"text": ")" + text + "\"}");
  spec_.recipe.columns.parts = {{Column::Kind::kPair, "text", "text"}};
  spec_.batching = Collated({.truncation = {.max_length = 9, .return_overflowing = true}}, 2);
  EXPECT_THAT(Load(), IsInvalid("raise max_length"));
}

TEST(Share, DealsEachBatchOnceAtAnyWorldSizeAndStart) {
  for (uint32_t world = 1; world < 6; ++world) {
    for (uint64_t start = 0; start < 13; ++start) {
      const uint64_t left = start < 11 ? 11 - start : 0;
      for (const auto& [remainder, count] :
           {std::pair(Remainder::kUneven, left), std::pair(Remainder::kDrop, left - left % world),
            std::pair(Remainder::kPad, DivideRoundingUp(left, world) * world)}) {
        std::multiset<uint64_t> dealt;
        std::multiset<uint64_t> expected;
        for (uint32_t rank = 0; rank < world; ++rank) {
          const Share share{rank, world, start, remainder};
          for (uint64_t step = 0; step < share.Steps(11); ++step) dealt.insert(share.IndexAt(step));
        }
        while (expected.size() < count) expected.insert(start + expected.size());
        EXPECT_EQ(dealt, expected);
      }
    }
  }
}

}  // namespace
}  // namespace tokenfeed
