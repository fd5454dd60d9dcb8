// What /metrics shows. No label's value comes from a request. All of it is thread-safe.

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace prometheus {
class Counter;
class Histogram;
}  // namespace prometheus

namespace tokenfeed::server {

// A handle to one series of a counter. Callers keep it, since looking a series up takes a lock and
// allocates. Durations are added in seconds.
class Tally {
 public:
  explicit Tally(prometheus::Counter& counter) : counter_(counter) {}

  void Add(uint64_t count) const;
  void Add(absl::Duration duration) const;

 private:
  prometheus::Counter& counter_;
};

// A handle to one series of a histogram of durations.
class Timings {
 public:
  explicit Timings(prometheus::Histogram& histogram) : histogram_(histogram) {}

  void Add(absl::Duration duration) const;

 private:
  prometheus::Histogram& histogram_;
};

// The series of one RPC.
struct MethodMetrics {
  std::function<void(absl::StatusCode)> count_call;
  Timings durations;
  Tally received_bytes;
  Tally sent_bytes;
  Tally blocked;
};

// The series of one tokenizer.
struct TokenizerMetrics {
  struct PositionTallies {
    Tally positions;
    Tally padding;

    void Add(uint64_t all_positions, uint64_t filled) const {
      positions.Add(all_positions);
      padding.Add(all_positions - filled);
    }
  };

  Timings durations;  // Of unary calls.
  Tally tokens;
  Tally decoded_tokens;
  Tally unknown_tokens;
  Tally cache_lookups;
  Tally cache_hits;
  Tally truncated_tokens;
  Tally overflow_windows;
  PositionTallies collated;
  PositionTallies packed;
  // Owns the series above. They disappear from /metrics when its last copy is destroyed.
  std::shared_ptr<void> group;
};

// The registry of all series. It must outlive the handles that it returns.
class Metrics {
 public:
  using Labels = std::map<std::string, std::string>;
  using Reader = std::function<double()>;
  using Samples = std::vector<std::pair<Labels, double>>;

  // Starts with the process's and the build's series.
  Metrics();
  ~Metrics();

  MethodMetrics ForMethod(const std::string& method);
  Timings ForQueueWaits(bool heavy);
  TokenizerMetrics ForTokenizer(const std::string& tokenizer);

  // Adds a series whose value `read` returns at each scrape. It is a counter if its name ends in
  // _total, and otherwise a gauge. All calls of Watch and WatchEach must come before the first
  // Text.
  void Watch(const std::string& name, const std::string& help, const Labels& labels, Reader read);
  // As Watch, but `read` returns the labels too, so the set of series may change between scrapes.
  void WatchEach(const std::string& name, const std::string& help, std::function<Samples()> read);

  // Returns all series in Prometheus's text format. It calls every `read` given to Watch or
  // WatchEach.
  std::string Text() const;

 private:
  class Collector;

  std::unique_ptr<Collector> collector_;
};

}  // namespace tokenfeed::server
