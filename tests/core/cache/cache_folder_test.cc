#include "core/cache/cache_folder.h"

#include <sys/resource.h>

#include <csignal>

#include "absl/cleanup/cleanup.h"

#include "core/cache/build_lock.h"
#include "core/cache/cache_draft.h"
#include "tests/core/scripted_work.h"
#include "tests/support/dataset_fixture.h"

namespace tokenfeed {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr uint64_t kNumbers = 50'000;
constexpr uint64_t kFileBytes = 400'000;  // Or a little more.

class CacheTest : public testing::Test {
 protected:
  CacheFolder Open(uint64_t max_bytes = 1 << 30) {
    const CacheLimitNames names{.max_bytes = "--max-cache-bytes", .max_memory = "--max-memory"};
    return {path_, max_bytes, [&](std::string_view warning) { warnings_.emplace_back(warning); },
            names};
  }

  static std::string Name(std::string_view key) {
    return CacheFolder::NameFor(key, CacheFolder::kTokens);
  }
  bool Has(std::string_view key) const { return fs::exists(path_ / Name(key)); }

  static std::shared_ptr<const CacheFile> Write(CacheFolder& cache, std::string_view key) {
    CacheDraft draft(cache);
    return draft.Commit(
        Name(key), draft.AppendArray(kNumbers, [next = uint64_t{0}]() mutable { return next++; }));
  }

  static bool IsWhole(const CacheFile& file) {
    Buffer<uint64_t> numbers;
    return file.Append(file.header<Stored<uint64_t>>(), 0, kNumbers, numbers).ok() &&
           std::ranges::all_of(
               numbers, [&](const uint64_t& n) { return std::cmp_equal(n, &n - numbers.data()); });
  }

  // Lowers one of the process's limits until the result goes.
  static auto Limit(int resource, rlim_t most) {
    rlimit usual{};
    getrlimit(resource, &usual);
    const rlimit lower{most, usual.rlim_max};
    setrlimit(resource, &lower);
    return absl::Cleanup([=] { setrlimit(resource, &usual); });
  }

  TempFolder folder_;
  fs::path path_ = folder_.path();
  std::vector<std::string> warnings_;
};

TEST_F(CacheTest, EvictsWhatNobodyReadsAndOnlyItsOwnFiles) {
  const fs::path foreign = folder_.Write("notes.plan", std::string(kFileBytes, 'x'));
  const fs::path orphan = folder_.Write(std::string(64, 'a') + ".draft", "left by a kill");
  CacheFolder other = Open();
  const auto in_use = Write(other, "held");
  CacheFolder cache = Open(kFileBytes * 5 / 2);
  Write(cache, "old");
  Write(cache, "new");
  EXPECT_TRUE(Has("held") && Has("new") && fs::exists(foreign));
  EXPECT_FALSE(Has("old") || fs::exists(orphan));
  EXPECT_THAT(warnings_, IsEmpty());
}

TEST_F(CacheTest, KeepsInMemoryWhatHasNoRoom) {
  CacheFolder cache = Open(kFileBytes / 2);
  auto file = Write(cache, "a");
  EXPECT_TRUE(IsWhole(*file));
  EXPECT_EQ(CacheFile::Find(cache, Name("a")), file);
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("--max-cache-bytes")));
  file.reset();
  EXPECT_TRUE(fs::is_empty(path_));
}

TEST_F(CacheTest, KeepsInMemoryWhatTheDiskRefuses) {
  CacheFolder cache = Open();
  std::signal(SIGXFSZ, SIG_IGN);
  const auto limit = Limit(RLIMIT_FSIZE, kFileBytes / 2);
  EXPECT_TRUE(IsWhole(*Write(cache, "a")));
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("too large")));
}

TEST_F(CacheTest, WorksWithoutAFolder) {
  path_ = folder_.Write("file", "") / "cache";
  CacheFolder cache = Open();
  EXPECT_TRUE(IsWhole(*Write(cache, "a")));
  EXPECT_THAT(warnings_,
              ElementsAre(HasSubstr(
                  "cannot be written, so new tokens stay in memory, within --max-memory: ")));
}

TEST_F(CacheTest, EvictsTheOldestWhileTheDiskIsFull) {
  CacheFolder cache = Open();
  for (const char* key : {"a", "b", "c"}) Write(cache, key);
  fs::last_write_time(path_ / Name("b"), fs::file_time_type::clock::now() - std::chrono::hours(1));
  EXPECT_OK(cache.WithRoomOnDisk([&] { return Has("b") ? CacheError(ENOSPC) : absl::OkStatus(); }));
  EXPECT_TRUE(Has("a") && Has("c"));
  EXPECT_FALSE(cache.WithRoomOnDisk([] { return CacheError(ENOSPC); }).ok());
}

TEST_F(CacheTest, HoldsMoreFilesThanTheProcessHasDescriptors) {
  constexpr int kDescriptors = 40;
  CacheFolder cache = Open();
  const auto limit = Limit(RLIMIT_NOFILE, kDescriptors);
  std::vector<std::shared_ptr<const CacheFile>> files;
  while (files.size() <= kDescriptors) files.push_back(Write(cache, std::to_string(files.size())));
  EXPECT_TRUE(IsWhole(*files.back()));
  EXPECT_THAT(warnings_, IsEmpty());
  fs::remove_all(path_);
  EXPECT_TRUE(IsWhole(*files.front()));
  EXPECT_FALSE(IsWhole(*files.back()));
}

TEST_F(CacheTest, NeedsNoDescriptorForAFileInMemory) {
  CacheFolder cache = Open(1);
  const auto limit = Limit(RLIMIT_NOFILE, 20);
  std::vector<std::shared_ptr<const CacheFile>> files;
  while (files.size() < 20) files.push_back(Write(cache, std::to_string(files.size())));
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("--max-cache-bytes")));
}

TEST_F(CacheTest, GivesUpOnAFrozenBuilderAndSaysSo) {
  CacheFolder cache = Open();
  TestSupervisor supervisor;
  const BuildLock frozen(cache, "key", supervisor);
  frozen.Publish({1, 2});
  const BuildLock taken(cache, "key", supervisor, absl::Milliseconds(50));
  EXPECT_EQ(supervisor.last, (Progress{1, 2}));
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("no progress")));
}

TEST_F(CacheTest, AWaitForAnotherBuilderIsReportedAndCanBeStopped) {
  CacheFolder cache = Open();
  TestSupervisor supervisor;
  const BuildLock held(cache, "key", supervisor);
  std::vector<uint64_t> waits;
  const ScriptedWork work([&](size_t checkpoint) {
    waits.push_back(work.waits());
    return checkpoint < 1;
  });
  EXPECT_THROW(BuildLock(cache, "key", supervisor), Interrupted);
  ASSERT_EQ(waits.size(), 2);
  EXPECT_GT(waits[1], waits[0]);
  EXPECT_EQ(waits[1] % 2, 0);
}

}  // namespace
}  // namespace tokenfeed
