#include "server/runtime/catalog.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/strings/str_join.h"

#include "core/base/status.h"

namespace tokenfeed::server {

Catalog::Catalog(size_t threads, const CacheBudget& budget, Metrics& metrics)
    : threads_(threads), budget_(budget), metrics_(metrics) {
  metrics.WatchEach("tokenfeed_tokenizer_info", "Always 1.", [this] {
    Metrics::Samples samples;
    View view(*this);
    for (const ServedTokenizer* served : view.All()) {
      samples.push_back(
          {{{"tokenizer", served->name()}, {"fingerprint", served->info().fingerprint}}, 1});
    }
    return samples;
  });
  metrics.Watch("tokenfeed_word_cache_bytes", "The size of all word caches.", {},
                [this] { return cache_bytes(); });
  metrics.Watch("tokenfeed_tokenizer_load_failures_total",
                "Times that a line of --tokenizers-file was bad.", {},
                [this] { return failures_.load(); });
  metrics.Watch("tokenfeed_tokenizers_failing", "Lines of --tokenizers-file that are bad now.", {},
                [this] { return standing_failures_.load(); });
}

std::shared_ptr<const Catalog::Entries> Catalog::entries() const {
  const std::scoped_lock lock(mutex_);
  return entries_;
}

template <typename Change>
void Catalog::Edit(Change change) {
  std::shared_ptr<const Entries>
      before;  // A tokenizer that goes with it is freed without the lock.
  const std::scoped_lock lock(mutex_);
  auto changed = std::make_shared<Entries>(*entries_);
  change(*changed);
  before = std::exchange(entries_, std::move(changed));
}

void Catalog::List(std::span<const std::string> names) {
  Edit([&](Entries& entries) {
    const Entries before = std::exchange(entries, {});
    for (const std::string& name : names) {
      const auto known = std::ranges::find(before, name, &Entry::name);
      entries.push_back(known == before.end() ? Entry{name} : *known);
    }
  });
}

void Catalog::Put(const NamedTokenizer& named) {
  const auto served =
      std::make_shared<ServedTokenizer>(named, SharedEncoderFor(named.tokenizer), metrics_);
  Edit([&](Entries& entries) {
    std::ranges::find(entries, named.name, &Entry::name)->served = served;
  });
}

void Catalog::Fail(const std::string& name) {
  Edit(
      [&](Entries& entries) { std::ranges::find(entries, name, &Entry::name)->has_failed = true; });
}

void Catalog::CountFailures(uint64_t count) {
  failures_ += count;
  standing_failures_ = count;
}

void Catalog::Serve(std::span<const NamedTokenizer> tokenizers) {
  std::vector<std::string> names;
  for (const NamedTokenizer& named : tokenizers) names.push_back(named.name);
  List(names);
  for (const NamedTokenizer& named : tokenizers) Put(named);
}

std::shared_ptr<SharedEncoder> Catalog::SharedEncoderFor(
    const std::shared_ptr<const Tokenizer>& tokenizer) {
  const std::scoped_lock lock(sharing_);
  for (const Sharer& sharer : sharers_) {
    std::shared_ptr<SharedEncoder> shared = sharer.shared.lock();
    if (shared && &shared->encoder.tokenizer() == tokenizer.get()) return shared;
  }
  auto shared = std::make_shared<SharedEncoder>(tokenizer, threads_, /*cache_bytes=*/0);
  sharers_.push_back({shared});
  return shared;
}

void Catalog::ShareCaches() {
  constexpr double kMemory = 0.95;  // What is left of past use after each call.
  const std::scoped_lock lock(sharing_);
  std::vector<std::shared_ptr<SharedEncoder>> encoders;
  std::vector<CacheUse> uses;
  std::erase_if(sharers_, [&](Sharer& sharer) {
    std::shared_ptr<SharedEncoder> shared = sharer.shared.lock();
    if (shared) encoders.push_back(shared);
    return shared == nullptr;
  });
  for (size_t i = 0; i < sharers_.size(); ++i) {
    Sharer& sharer = sharers_[i];
    const uint64_t words = encoders[i]->encoder.counters().words;
    sharer.use.words = kMemory * sharer.use.words +
                       static_cast<double>(words - std::exchange(sharer.words, words));
    uses.push_back(sharer.use);
  }
  const std::vector<uint64_t> shares = server::ShareCaches(budget_, uses);
  if (std::ranges::equal(shares, uses, {}, {}, &CacheUse::bytes)) {
    cache_bytes_ = std::reduce(shares.begin(), shares.end());  // A tokenizer may have gone.
    return;
  }
  const auto growth = BeginGrowing();
  // Those that shrink go first, to make the room.
  for (const bool growing : {false, true}) {
    for (size_t i = 0; i < shares.size(); ++i) {
      if (growing ? shares[i] <= uses[i].bytes : shares[i] >= uses[i].bytes) continue;
      encoders[i]->encoder.ResizeCaches(shares[i]);
      sharers_[i].use.bytes = shares[i];
    }
  }
  cache_bytes_ = std::reduce(shares.begin(), shares.end());
}

absl::StatusOr<ServedTokenizer*> Catalog::View::Find(std::string_view name) {
  const std::shared_ptr<const Entries> entries = catalog_.entries();
  for (const Entry& entry : *entries) {
    if (!name.empty() && entry.name != name) continue;
    found_ = entry.served;
    if (found_) return found_.get();
    // Do not fall back on the next tokenizer: the client would take its ids for this one's.
    return entry.has_failed ? Error(absl::StatusCode::kNotFound,
                                    "the tokenizer %s did not load; the server's log says why",
                                    Quoted(entry.name))
                            : Error(absl::StatusCode::kUnavailable, "the tokenizer %s is loading",
                                    Quoted(entry.name));
  }
  std::vector<absl::string_view> names;
  for (const Entry& entry : *entries) {
    if (entry.served) names.emplace_back(entry.name);
  }
  return Error(absl::StatusCode::kNotFound, "no tokenizer is named %s; this server has %s",
               Quoted(name), names.empty() ? "none" : absl::StrJoin(names, ", "));
}

std::vector<const ServedTokenizer*> Catalog::View::All() {
  all_ = catalog_.entries();
  std::vector<const ServedTokenizer*> all;
  for (const Entry& entry : *all_) {
    if (entry.served) all.push_back(entry.served.get());
  }
  return all;
}

}  // namespace tokenfeed::server
