#include "core/dataset/loader.h"

#include <fstream>
#include <thread>

#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"

#include "core/base/file.h"
#include "tests/core/scripted_work.h"
#include "tests/support/dataset_fixture.h"

namespace tokenfeed {
namespace {

namespace fs = std::filesystem;
using enum absl::StatusCode;
using testing::IsEmpty;

using LoaderTest = DatasetTest;

void Overwrite(const fs::path& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

TEST_F(LoaderTest, GivesOneListForAnyThreadsFilesAndCompression) {
  const std::string lines = AsJsonLines(MakeTexts(1500, 200));
  const size_t half = lines.find('\n', lines.size() / 2) + 1;
  const fs::path whole = root_.Write("whole.jsonl", lines);
  supervisor_.threads = 1;
  const auto list = Must(List());
  EXPECT_EQ(supervisor_.last, (Progress{lines.size(), lines.size()}));

  fs::remove(whole);
  root_.Write("a.jsonl.gz", Compress(Compression::kGzip, lines.substr(0, half)));
  root_.Write("b.txt", "");
  root_.Write("c.JSON.zst", Compress(Compression::kZstd, lines.substr(half)));
  supervisor_.threads = 4;
  EXPECT_EQ(Must(List()), list);
}

TEST_F(LoaderTest, TokenizesAgainOnlyWhenTheContentChanges) {
  root_.Write("a.txt", "one\ntwo\n");
  absl::SleepFor(absl::Milliseconds(60));  // So that its digest is remembered.
  spec_.expected_fingerprint = Must(Load())->fingerprint();
  EXPECT_GT(supervisor_.reports, 0);
  supervisor_.wanted = false;  // Any reading would now fail.
  EXPECT_OK(Load());

  supervisor_.wanted = true;
  root_.Write("a.txt", "one\ntwo\n");
  EXPECT_OK(Load());
  EXPECT_EQ(supervisor_.reports, 0);

  root_.Write("a.txt", "one\nsix\n");
  EXPECT_THAT(Load(), FailsWith(kFailedPrecondition, "this epoch's is \"v1-"));
  spec_.expected_fingerprint = "v9-1234";
  EXPECT_THAT(Load(), FailsWith(kFailedPrecondition, "planner"));
}

TEST_F(LoaderTest, NamesTheEarliestBadLineOrSkipsThemAll) {
  root_.Write("a.jsonl", AsJsonLines(MakeTexts(1500, 200)) + "\n{\"body\": 1}\n{\n");
  root_.Write("b.txt", "fine\n\xE9\n");
  const auto refusal = IsInvalid(R"(a.jsonl:1502: the record has no key "text"; it has "body")");
  EXPECT_THAT(Load(), refusal);
  EXPECT_THAT(Cached(".draft"), IsEmpty());

  spec_.batching.skip_bad_inputs = true;
  const auto epoch = Must(Load());
  ASSERT_EQ(epoch->skipped(), 3);
  EXPECT_EQ(epoch->stats()->skipped_inputs, 3);
  EXPECT_EQ(Must(epoch->Skipped(2)).index, 1503);
  EXPECT_EQ(Must(epoch->Skipped(2)).reason, "b.txt:2: the text is not valid UTF-8 at byte 0");

  spec_.batching.skip_bad_inputs = false;
  EXPECT_THAT(Load(), refusal);
}

TEST_F(LoaderTest, SkipsNoDamagedArchiveAndNoUnknownFile) {
  spec_.batching.skip_bad_inputs = true;
  root_.Write("a.txt.xz", Compress(Compression::kXz, "one\ntwo\n").substr(0, 40));
  EXPECT_THAT(Load(), IsInvalid("a.txt.xz: the archive is cut off"));
  spec_.recipe.columns.parts = {{Column::Kind::kPair, "q", "a"}};
  EXPECT_THAT(Load(), IsInvalid("a.txt.xz: a text file has one column"));
  root_.Write("README.md", "");
  EXPECT_THAT(Load(), IsInvalid("README.md"));
}

TEST_F(LoaderTest, RefusesAFileThatChangesWhileItIsRead) {
  const std::string content = "one\n" + std::string(RecordBlock::kBlockBytes, '\n');
  root_.Write("a.txt", content);
  supervisor_.threads = 1;
  encoders_.encode = [&, encode = encoders_.encode](auto inputs, const EncodeOptions& options,
                                                    Executor& executor) {
    root_.Write("a.txt", content + "two\n");
    return encode(inputs, options, executor);
  };
  EXPECT_THAT(Load(), FailsWith(kAborted, "a.txt changed"));
  EXPECT_THAT(Cached(".tokens"), IsEmpty());
}

TEST_F(LoaderTest, KeepsTheShardsOfALoadThatFailed) {
  root_.Write("a.jsonl", AsJsonLines({"one"}));
  root_.Write("b.jsonl", "{");
  EXPECT_THAT(Load(), IsInvalid("b.jsonl:1"));
  root_.Write("b.jsonl", AsJsonLines({"two"}));
  size_t encoded = 0;
  encoders_.encode = [&, encode = encoders_.encode](auto inputs, const EncodeOptions& options,
                                                    Executor& executor) {
    encoded += inputs.size();
    return encode(inputs, options, executor);
  };
  EXPECT_EQ(Must(Load())->records(), 2);
  EXPECT_EQ(encoded, 1);
}

TEST_F(LoaderTest, GoesOnIfTheCacheIsDeletedDuringABuild) {
  root_.Write("a.txt", "one\n");
  root_.Write("b.txt", "two\n");
  const auto list = Must(List());
  fs::remove_all(cache_.path());
  supervisor_.threads = 1;
  encoders_.encode = [&, encode = encoders_.encode](auto inputs, const EncodeOptions& options,
                                                    Executor& executor) {
    fs::remove_all(cache_.path());
    return encode(inputs, options, executor);
  };
  EXPECT_EQ(Must(List()), list);
}

TEST_F(LoaderTest, NeverGivesWrongBatchesFromADamagedCache) {
  root_.Write("a.jsonl", AsJsonLines(MakeTexts(60, 40)));
  const auto list = Must(List());
  for (const char* ending : {".tokens", ".plan"}) {
    const fs::path path = Cached(ending).at(0);
    const std::string good = Must(ReadFile(path, 1 << 20));
    for (size_t place = 0; place < good.size(); place += 1000) {
      std::string flipped = good;
      flipped[place] ^= 1;
      const std::string shifted = good.substr(CacheBlock::kBytes);
      for (const std::string& damaged : {flipped, good.substr(0, place), shifted}) {
        Overwrite(path, damaged);
        auto again = List();
        if (absl::IsDataLoss(again.status())) again = List();
        ASSERT_EQ(Must(again), list) << ending << " at " << place;
      }
    }
  }
}

TEST_F(LoaderTest, SurvivesAFileCutOffWhileInUse) {
  root_.Write("a.jsonl", AsJsonLines(MakeTexts(60, 40)));
  const auto epoch = Must(Load());
  fs::resize_file(Cached(".tokens").at(0), 10);
  EXPECT_EQ(epoch->Read(Must(epoch->Find(0))).status().code(), kDataLoss);
  EXPECT_THAT(Cached(".tokens"), IsEmpty());
}

TEST_F(LoaderTest, WaitsForAnotherBuilderAndHearsOfItsProgress) {
  root_.Write("a.txt", "one\ntwo\n");
  const auto storage = Must(Storage::At(root_.path(), "the root"));
  CacheFolder cache(cache_.path(), 1 << 20, nullptr);
  absl::Notification building;
  const Encoders slow{[&, encode = encoders_.encode](auto inputs, const EncodeOptions& options,
                                                     Executor& executor) {
    building.Notify();
    while (supervisor_.reports == 0) absl::SleepFor(absl::Milliseconds(1));
    return encode(inputs, options, executor);
  }};
  TestSupervisor other;
  const std::jthread builder([&] { EXPECT_OK(LoadEpoch(spec_, {*storage, cache, slow, other})); });
  building.WaitForNotification();
  encoders_ = {};
  EXPECT_EQ(Must(Load())->records(), 2);
  EXPECT_EQ(supervisor_.last.bytes_total, 8);
}

TEST_F(LoaderTest, LeavesNothingBehindWhenCalledOff) {
  root_.Write("a.txt", "one\n");
  supervisor_.wanted = false;
  EXPECT_EQ(Load().status().code(), kCancelled);
  EXPECT_THAT(Cached(".draft"), IsEmpty());
  EXPECT_THAT(Cached(".tokens"), IsEmpty());
}

size_t OpenDescriptors() { return std::distance(fs::directory_iterator("/proc/self/fd"), {}); }

TEST_F(LoaderTest, AnExceptionAtAnyPointLeavesTheCacheSound) {
  root_.Write("a.jsonl.zst", Compress(Compression::kZstd, AsJsonLines(MakeTexts(3, 4)) + "{\n"));
  root_.Write("b.txt", "one\n");
  spec_.batching.skip_bad_inputs = true;
  supervisor_.threads = 0;
  const auto wanted = Must(List());
  const size_t descriptors = OpenDescriptors();

  static TestAccount& account = *new TestAccount;  // The fixture's encoder keeps memory forever.
  const auto load_anew = [&] {
    fs::remove_all(cache_.path());
    EXPECT_OK(List());
  };
  const auto check = [&] {
    ASSERT_EQ(OpenDescriptors(), descriptors);
    ASSERT_THAT(Cached(".draft"), IsEmpty());
    ASSERT_THAT(Cached(".lock"), IsEmpty());
    ASSERT_EQ(Must(List()), wanted);
  };
  EXPECT_GT(FailAtEveryPoint(account, load_anew, check), 100);
}

}  // namespace
}  // namespace tokenfeed
