// The tokenizers that are served, which may change while calls are open.

#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/statusor.h"

#include "server/runtime/cache_shares.h"
#include "server/runtime/metrics.h"
#include "server/runtime/served_tokenizer.h"

namespace tokenfeed::server {

// Thread-safe.
class Catalog {
 public:
  class View;

  // `metrics` must outlive the catalog.
  Catalog(size_t threads, const CacheBudget& budget, Metrics& metrics);

  // Makes these the names, which differ, with the first as the default. One that was there before
  // keeps its tokenizer, and a new one is UNAVAILABLE until Put or Fail.
  void List(std::span<const std::string> names);
  // Serves a tokenizer under its name, which is listed. Names of one Tokenizer share its caches.
  void Put(const NamedTokenizer& named);
  // Tells that a listed name did not load. If it has a tokenizer already, that stays.
  void Fail(const std::string& name);
  // Tells how many sources failed in the latest try to load them all.
  void CountFailures(uint64_t count);
  // Lists and puts them.
  void Serve(std::span<const NamedTokenizer> tokenizers);

  // Sizes the word caches by their use. It is for about once a second, and after a change.
  void ShareCaches();
  uint64_t cache_bytes() const { return cache_bytes_; }

  // Hold the result while making tokenizers or caches, so that the ledger does not take their
  // memory for an arriving request.
  [[nodiscard]] auto BeginGrowing() {
    ++growing_;
    return absl::Cleanup([this] {
      has_grown_ = true;
      --growing_;
    });
  }
  // Whether a result of BeginGrowing was held at any time since the last call.
  bool TakeHasGrown() { return growing_ > 0 || has_grown_.exchange(false); }

 private:
  struct Entry {
    std::string name;
    std::shared_ptr<ServedTokenizer> served;
    bool has_failed = false;
  };
  using Entries = std::vector<Entry>;

  struct Sharer {
    std::weak_ptr<SharedEncoder> shared;
    uint64_t words = 0;  // Its counter, when it was last read.
    CacheUse use;
  };

  std::shared_ptr<const Entries> entries() const;
  // Publishes a changed copy.
  template <typename Change>
  void Edit(Change change);
  std::shared_ptr<SharedEncoder> SharedEncoderFor(
      const std::shared_ptr<const Tokenizer>& tokenizer);

  const size_t threads_;
  const CacheBudget budget_;
  Metrics& metrics_;

  mutable std::mutex mutex_;  // Guards `entries_`, and is held only briefly.
  std::shared_ptr<const Entries> entries_ = std::make_shared<Entries>();
  std::mutex sharing_;  // Guards `sharers_`.
  std::vector<Sharer> sharers_;
  std::atomic<uint64_t> cache_bytes_ = 0;
  std::atomic<int> growing_ = 0;
  std::atomic<bool> has_grown_ = false;
  std::atomic<uint64_t> failures_ = 0;
  std::atomic<uint64_t> standing_failures_ = 0;
};

// One call's way to the catalog. It keeps the results of its latest Find and its latest All alive
// and unchanged, even if the catalog replaces or drops those tokenizers. Not thread-safe.
class Catalog::View {
 public:
  explicit View(const Catalog& catalog) : catalog_(catalog) {}

  // The default for an empty name. NOT_FOUND lists the known ones, and one that is still loading is
  // UNAVAILABLE. The pointer is valid until the next Find, or until the view is destroyed.
  absl::StatusOr<ServedTokenizer*> Find(std::string_view name);
  // Those that are loaded, in order.
  std::vector<const ServedTokenizer*> All();

  // The last result of Find, or null.
  const ServedTokenizer* found() const { return found_.get(); }

 private:
  const Catalog& catalog_;
  std::shared_ptr<ServedTokenizer> found_;
  std::shared_ptr<const Entries> all_;
};

}  // namespace tokenfeed::server
