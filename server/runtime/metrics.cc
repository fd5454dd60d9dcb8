#include "server/runtime/metrics.h"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <utility>

#include "absl/time/clock.h"
#include "prometheus/counter.h"
#include "prometheus/histogram.h"
#include "prometheus/registry.h"
#include "prometheus/text_serializer.h"

#include "server/runtime/process.h"

namespace tokenfeed::server {

void Tally::Add(uint64_t count) const {
  if (count > 0) counter_.Increment(static_cast<double>(count));
}
void Tally::Add(absl::Duration duration) const {
  counter_.Increment(absl::ToDoubleSeconds(duration));
}
void Timings::Add(absl::Duration duration) const {
  histogram_.Observe(absl::ToDoubleSeconds(duration));
}

namespace {

// A set of series that are destroyed together.
class SeriesGroup {
 public:
  Tally Counter(const char* name, const char* help, const Metrics::Labels& labels) {
    return Tally(prometheus::BuildCounter().Name(name).Help(help).Register(registry_).Add(labels));
  }

  Timings Histogram(const char* name, const char* help, const Metrics::Labels& labels) {
    const prometheus::Histogram::BucketBoundaries seconds = {
        0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025,
        0.05,   0.1,     0.25,   0.5,   1,      2.5,   5,    10};
    return Timings(prometheus::BuildHistogram().Name(name).Help(help).Register(registry_).Add(
        labels, seconds));
  }

  void AddTo(std::vector<prometheus::MetricFamily>& families) const {
    for (prometheus::MetricFamily& own : registry_.Collect()) {
      const auto known = std::ranges::find(families, own.name, &prometheus::MetricFamily::name);
      if (known == families.end()) {
        families.push_back(std::move(own));
      } else {
        std::ranges::move(own.metric, std::back_inserter(known->metric));
      }
    }
  }

 private:
  prometheus::Registry registry_;
};

}  // namespace

class Metrics::Collector : public SeriesGroup {
 public:
  std::shared_ptr<SeriesGroup> GroupOf(const std::string& tokenizer) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(groups_, [](const auto& entry) { return entry.second.expired(); });
    std::shared_ptr<SeriesGroup> group = groups_[tokenizer].lock();
    if (!group) groups_[tokenizer] = group = std::make_shared<SeriesGroup>();
    return group;
  }

  void Watch(const std::string& name, const std::string& help, std::function<Samples()> read) {
    watched_[name].help = help;
    watched_[name].readers.push_back(std::move(read));
  }

  std::vector<prometheus::MetricFamily> Collect() const {
    using prometheus::MetricType;
    std::vector<prometheus::MetricFamily> families;
    AddTo(families);
    {
      const std::scoped_lock lock(mutex_);
      for (const auto& entry : groups_) {
        if (const std::shared_ptr group = entry.second.lock()) group->AddTo(families);
      }
    }
    for (const auto& [name, watched] : watched_) {
      families.push_back(
          {name, watched.help, name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge});
      for (const auto& read : watched.readers) {
        for (const auto& [labels, sample] : read()) {
          prometheus::ClientMetric& metric = families.back().metric.emplace_back();
          for (const auto& [label, value] : labels) metric.label.push_back({label, value});
          metric.counter.value = metric.gauge.value = sample;
        }
      }
    }
    return families;
  }

 private:
  struct Watched {
    std::string help;
    std::vector<std::function<Samples()>> readers;
  };

  std::map<std::string, Watched> watched_;
  mutable std::mutex mutex_;
  std::map<std::string, std::weak_ptr<SeriesGroup>> groups_;  // By tokenizer.
};

Metrics::Metrics() : collector_(std::make_unique<Collector>()) {
  Watch("tokenfeed_build_info", "Always 1.", {{"version", TOKENFEED_VERSION}}, [] { return 1; });
  Watch("process_cpu_seconds_total", "User and system CPU time.", {}, CpuSeconds);
  Watch("process_resident_memory_bytes", "Resident memory.", {}, ResidentBytes);
  Watch("process_open_fds", "Open file descriptors.", {}, OpenDescriptors);
  Watch("process_start_time_seconds", "When the server started, in Unix time.", {},
        [start = absl::ToUnixSeconds(absl::Now())] { return start; });
}

Metrics::~Metrics() = default;

MethodMetrics Metrics::ForMethod(const std::string& method) {
  Collector& all = *collector_;
  const auto calls = [&all, method](absl::StatusCode code) {
    return all.Counter("tokenfeed_calls_total", "Calls that have ended.",
                       {{"method", method}, {"code", absl::StatusCodeToString(code)}});
  };
  const auto count_call = [calls, ok = calls(absl::StatusCode::kOk)](absl::StatusCode code) {
    (code == absl::StatusCode::kOk ? ok : calls(code)).Add(1);
  };
  // Create every code's series at 0, since Prometheus's rate() misses the first increment of a new
  // series.
  for (int code = 0; code <= static_cast<int>(absl::StatusCode::kUnauthenticated); ++code) {
    calls(static_cast<absl::StatusCode>(code));
  }
  const Labels labels = {{"method", method}};
  return {
      count_call,
      all.Histogram("tokenfeed_call_duration_seconds", "Time from a call's arrival to its end.",
                    labels),
      all.Counter("tokenfeed_received_bytes_total", "Bytes of requests.", labels),
      all.Counter("tokenfeed_sent_bytes_total", "Bytes of replies.", labels),
      all.Counter("tokenfeed_blocked_seconds_total",
                  "Time that calls did nothing but wait for clients to take replies.", labels),
  };
}

Timings Metrics::ForQueueWaits(bool heavy) {
  return collector_->Histogram("tokenfeed_queue_wait_seconds",
                               "Time that work waited for a worker.",
                               {{"lane", heavy ? "large" : "small"}});
}

TokenizerMetrics Metrics::ForTokenizer(const std::string& tokenizer) {
  const std::shared_ptr group = collector_->GroupOf(tokenizer);
  SeriesGroup& all = *group;
  const auto tallies_for = [&](const char* name) -> TokenizerMetrics::PositionTallies {
    const Labels labels = {{"tokenizer", tokenizer}, {"layout", name}};
    return {all.Counter("tokenfeed_batch_positions_total", "Positions in batches, with padding.",
                        labels),
            all.Counter("tokenfeed_padding_positions_total", "Positions of padding in batches.",
                        labels)};
  };
  const Labels labels = {{"tokenizer", tokenizer}};
  return {
      all.Histogram("tokenfeed_tokenizer_call_duration_seconds",
                    "Time from the arrival of a call that is no stream to its end.", labels),
      all.Counter("tokenfeed_tokens_total",
                  "Tokens produced, with special tokens, before truncation and padding.", labels),
      all.Counter("tokenfeed_decoded_tokens_total", "Ids that were decoded.", labels),
      all.Counter("tokenfeed_unknown_tokens_total", "Tokens produced that are the unknown token.",
                  labels),
      all.Counter("tokenfeed_word_cache_lookups_total", "Words looked up in the word caches.",
                  labels),
      all.Counter("tokenfeed_word_cache_hits_total", "Words found in the word caches.", labels),
      all.Counter("tokenfeed_truncated_tokens_total",
                  "Tokens lost to truncation, or left out by packing.", labels),
      all.Counter("tokenfeed_overflow_windows_total", "Windows after an input's first.", labels),
      tallies_for("collated"),
      tallies_for("packed"),
      group,
  };
}

void Metrics::Watch(const std::string& name, const std::string& help, const Labels& labels,
                    Reader read) {
  WatchEach(name, help, [labels, read = std::move(read)] { return Samples{{labels, read()}}; });
}

void Metrics::WatchEach(const std::string& name, const std::string& help,
                        std::function<Samples()> read) {
  collector_->Watch(name, help, std::move(read));
}

std::string Metrics::Text() const {
  return prometheus::TextSerializer().Serialize(collector_->Collect());
}

}  // namespace tokenfeed::server
