#include "core/mixture/run.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"

#include "core/base/sha256.h"
#include "core/cache/hash64.h"
#include "tests/support/dataset_fixture.h"

namespace tokenfeed {
namespace {

using enum absl::StatusCode;
using testing::ElementsAre;
using testing::SizeIs;

class RunTest : public DatasetTest {
 protected:
  RunTest() {
    const std::vector<std::string> texts = MakeTexts(400, 30);
    root_.Write("web.jsonl", AsJsonLines({texts.begin(), texts.begin() + 300}));
    root_.Write("code-0.txt", absl::StrJoin(texts.begin() + 300, texts.begin() + 350, "\n"));
    root_.Write("code-1.txt.gz", Compress(Compression::kGzip,
                                          absl::StrJoin(texts.begin() + 350, texts.end(), "\n")));
    mixture_ = {{{"web", {"web*"}, spec_.recipe, 3, 0, 8192},
                 {"code", {"code*"}, spec_.recipe, 1, 0, 1 << 20}},
                spec_.batching,
                7};
  }

  // The next rows, or those that are left. It moves `checkpoint_` past them.
  absl::StatusOr<std::vector<std::string>> Take(size_t steps, uint32_t step_rows) {
    return Freshly([&](const LoadContext& context) -> absl::StatusOr<std::vector<std::string>> {
      TF_ASSIGN_OR_RETURN(MixtureState state, MixtureState::Resume(checkpoint_, mixture_));
      TF_ASSIGN_OR_RETURN(const auto sources, ListSources(context.storage, mixture_));
      TF_RETURN_IF_ERROR(state.Adopt(mixture_, *sources));
      // Each window takes a second look.
      const auto start = [&](const std::shared_ptr<const Source>& source,
                             WindowId id) -> PendingWindow {
        return [window = SourceWindow::Load(*source, id, context),
                looks = 0](bool /*is_awaited*/) mutable { return ++looks > 2 ? window : nullptr; };
      };
      MixtureRun run(mixture_, *sources, std::move(state), step_rows, start);
      std::vector<std::string> rows;
      waits_ = 0;
      for (size_t done = 0; done < steps;) {
        TF_ASSIGN_OR_RETURN(const std::optional<Step> step, run.Next());
        waits_ += !step && done > 4 ? 1 : 0;
        if (!step) continue;
        for (const StepRow& row : step->rows)
          rows.push_back(Describe(Must(step->Read({&row, 1}, mixture_.batching, false))));
        ++done;
        TF_RETURN_IF_ERROR(run.LoadAhead());
      }
      checkpoint_ = run.state().Serialize();
      return rows;
    });
  }

  static std::string Describe(const MixedRows& row) {
    const Origin& first = row.origins[0];
    return absl::StrFormat("%s %d %s %d: %s", first.source, first.pass, first.file, first.position,
                           Spell(row.rows.parts[0]));
  }

  MixtureSpec mixture_;
  std::string checkpoint_;
  int waits_ = 0;
};

// Users' checkpoints count these rows. If one of these tests fails, do not change its values: the
// new behaviour needs a new version of the checkpoint, beside the old.
using StoredCheckpointTest = RunTest;

TEST_F(StoredCheckpointTest, GoesOnWithTheSameRows) {
  mixture_.sources[1].files = {"code-0.txt"};
  const std::string stored = absl::HexStringToBytes(
      "74666d010a00000000000000bb98611ee142f9de9daebf0f118aa02ae936bca3b0f026540400000000000000"
      "636f646565cd2b3c4b2e1a5748150af71664e5142a5a04b8f03e5f6c00001000000000000100000000000000"
      "0000000000000000000000000000000011000000000000001f00000000000000fd62ab5e682f184211000000"
      "00000000baffffffff07000003000000000000007765626630b99e1be1850a48150af71664e5142a5a04b8f0"
      "3e5f6c002000000000000003000000000000000000000000000000010000000000000008000000000000002d"
      "00000000000000cd0c1819c49aa48735000000000000004600000000f8ffff3e4405cb5f98a014");
  EXPECT_EQ(Sha256Of(absl::StrJoin(Must(Take(10, 7)), "\n")),
            "3501a3666343dbce19b01edb4704dd16fb335879a27927031fdc1447bfff2fc7");
  EXPECT_EQ(absl::BytesToHexString(checkpoint_), absl::BytesToHexString(stored));
  checkpoint_ = stored;
  EXPECT_EQ(Sha256Of(absl::StrJoin(Must(Take(100, 5)), "\n")),
            "d4edd96fe6a0f28090a0c84b5d8d8d522b6e596ce7b7d875de6f54e5d74aea0e");
}

TEST_F(StoredCheckpointTest, CollatedAndNotShuffled) {
  mixture_.shuffle_seed.reset();
  mixture_.batching = Collated({.truncation = {.max_length = 24, .return_overflowing = true}}, 1);
  EXPECT_EQ(Sha256Of(absl::StrJoin(Must(Take(100, 10)), "\n")),
            "3e480695f5f2d2b1dbcf20b3739917d4fa049bcbe1a9fe6bcea920a161abb849");
}

TEST_F(RunTest, GivesOneListWhereverItIsResumed) {
  mixture_.sources[0].passes = 1;
  mixture_.sources[1].passes = 2;
  const std::vector<std::string> whole = Must(Take(1, 10'000));
  checkpoint_.clear();
  std::vector<std::string> pieced;
  for (uint32_t size = 1; pieced.size() < whole.size(); size += 5) {
    std::swap(mixture_.sources[0], mixture_.sources[1]);
    for (std::string& row : Must(Take(2, size))) pieced.push_back(std::move(row));
  }
  EXPECT_EQ(pieced, whole);
  EXPECT_THAT(Must(Take(1, 1)), SizeIs(0));
}

TEST_F(RunTest, HasTheNextWindowBeforeItIsNeeded) {
  EXPECT_THAT(Must(Take(300, 2)), SizeIs(600));
  EXPECT_EQ(waits_, 0);
}

TEST_F(RunTest, NoticesOtherRecordsOfTheSameSize) {
  mixture_.sources = {{"a", {"a.txt"}, spec_.recipe}};
  mixture_.batching = Collated({}, 1);
  root_.Write("a.txt", "the\nthe\n");
  EXPECT_OK(Take(1, 1));
  root_.Write("a.txt", "the\nand\n");
  EXPECT_THAT(Take(1, 1), FailsWith(kFailedPrecondition, "other records"));
}

TEST_F(RunTest, LetsACorpusMoveButNotItsFilesChangeNames) {
  mixture_.sources = {{"a", {"*/*.txt"}, spec_.recipe, 1, 0, 1}};
  root_.Write("old/0.txt", "the");
  root_.Write("old/1.txt", "and");
  EXPECT_OK(Take(1, 1));
  std::filesystem::rename(root_.path() / "old", root_.path() / "new");
  EXPECT_OK(Take(1, 1));
  std::filesystem::rename(root_.path() / "new/0.txt", root_.path() / "new/2.txt");
  EXPECT_THAT(Take(1, 1), FailsWith(kFailedPrecondition, "other files"));
}

TEST_F(RunTest, SoonNamesARareSourceThatCannotBeRead) {
  mixture_.sources[0].weight = 1e-9;
  mixture_.sources[0].recipe.columns.parts[0].first = "body";
  EXPECT_THAT(Take(10, 1), IsInvalid("source \"web\""));
}

TEST_F(RunTest, SaysWhatElseDiffers) {
  EXPECT_OK(Take(1, 1));
  const MixtureSpec same = mixture_;
  const auto differs = [&](const char* what) {
    EXPECT_THAT(Take(1, 1), FailsWith(kFailedPrecondition, what));
    mixture_ = same;
  };
  mixture_.sources[0].window_bytes = 1;
  differs("a window_bytes of 8192 for the source \"web\"");
  mixture_.sources[0].recipe.columns.holdout.fraction = 0.5;
  differs("other columns");
  mixture_.sources[0].recipe.options.add_special_tokens = false;
  differs("other encoding options");
  mixture_.batching = Collated({}, 1);
  differs("another layout");
}

TEST_F(RunTest, RefusesEveryDamagedCheckpoint) {
  EXPECT_OK(Take(1, 1));
  for (size_t place = 1; place < checkpoint_.size(); ++place) {
    std::string flipped = checkpoint_;
    flipped[place] ^= 1;
    EXPECT_THAT(MixtureState::Parse(flipped), IsInvalid("damaged"));
    EXPECT_THAT(MixtureState::Parse(checkpoint_.substr(0, place)), IsInvalid("damaged"));
  }
  const std::string later = "tfm\x02";
  const uint64_t checksum = Hash64(later);
  EXPECT_THAT(MixtureState::Parse(later + std::string(reinterpret_cast<const char*>(&checksum), 8)),
              FailsWith(kFailedPrecondition, "later release"));
}

TEST_F(RunTest, GoesOnPastABadRecordOnceItIsToBeSkipped) {
  mixture_ = {{{"a", {"a-*"}, spec_.recipe, 1, 1, 1}}, Collated({}, 1)};
  root_.Write("a-0.jsonl", AsJsonLines({"the"}));
  root_.Write("a-1.jsonl", "\n{\n" + AsJsonLines({"of"}));
  EXPECT_THAT(Must(Take(1, 1)), SizeIs(1));
  EXPECT_THAT(Take(1, 1), IsInvalid("source \"a\": a-1.jsonl:2: "));
  mixture_.batching.skip_bad_inputs = true;
  EXPECT_THAT(Must(Take(1, 9)), ElementsAre(testing::StartsWith("a 0 a-1.jsonl 3:")));
}

TEST_F(RunTest, RefusesASourceThatGivesNoRows) {
  mixture_.batching.skip_bad_inputs = true;
  mixture_.sources[0].recipe.columns.parts[0].first = "body";
  EXPECT_THAT(Take(1, 1), IsInvalid("gives no rows, as its records are skipped: web.jsonl"));
  root_.Write("web.jsonl", "");
  EXPECT_THAT(Take(1, 1), IsInvalid("source \"web\": it gives no rows"));
}

}  // namespace
}  // namespace tokenfeed
