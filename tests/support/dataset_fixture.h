#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "core/dataset/loader.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace tokenfeed {

// Runs slices on threads of its own, and keeps what it is told. With no threads, it runs them on
// the caller's, in the caller's context.
class TestSupervisor final : public Supervisor {
 public:
  absl::Status ForEach(size_t count, absl::FunctionRef<void(size_t)> slice) override;
  void Report(Progress progress) override {
    last = progress;
    ++reports;
  }

  size_t threads = 3;
  std::atomic<bool> wanted = true;
  std::atomic<int> reports = 0;
  Progress last;
};

std::string Compress(Compression compression, std::string_view content);

// `count` texts of 1 to `max_words` words, the same with every standard library.
std::vector<std::string> MakeTexts(size_t count, uint32_t max_words);
std::string AsJsonLines(const std::vector<std::string>& texts);

BatchOptions Packed(PackingOptions options, uint32_t batch_size);
BatchOptions Collated(CollationOptions options, uint32_t batch_size);

// A data root and a cache, and the WordPiece fixture to read them with.
class DatasetTest : public testing::Test {
 protected:
  DatasetTest();

  // Calls `use` with the folders as a server that has just started would have them.
  template <typename Use>
  auto Freshly(Use use) {
    supervisor_.reports = 0;
    CacheFolder cache(cache_.path(), max_cache_bytes_,
                      [&](std::string_view warning) { warnings_.emplace_back(warning); });
    return use(
        LoadContext{*Must(Storage::At(root_.path(), "the root")), cache, encoders_, supervisor_});
  }

  absl::StatusOr<std::shared_ptr<const Epoch>> Load();
  // Each batch, spelt.
  absl::StatusOr<std::vector<std::string>> List();
  // The files in the cache that have this ending.
  std::vector<std::filesystem::path> Cached(std::string_view ending) const;

  TempFolder root_;
  TempFolder cache_;
  uint64_t max_cache_bytes_ = 1 << 30;
  Encoders encoders_;
  std::vector<std::string> warnings_;
  TestSupervisor supervisor_;
  EpochSpec spec_;
};

// The origin and the ids of each excerpt, and where the rows end.
std::string Spell(const Rows& rows);

std::vector<Rows> AllBatches(const Epoch& epoch);
// Without an end token that the layout appends.
std::vector<int32_t> ValuesOf(Field field, const Excerpt& excerpt);

}  // namespace tokenfeed
