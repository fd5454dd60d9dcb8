// What /metrics shows. No label's value comes from a request.

#pragma once

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "prometheus/counter.h"
#include "prometheus/family.h"
#include "prometheus/histogram.h"
#include "prometheus/registry.h"

namespace prometheus {
class Exposer;
}

namespace tokenfeed::server {

// The series of one RPC. Thread-safe, and valid as long as the Metrics that made it.
class MethodMetrics {
 public:
  void RecordCall(absl::StatusCode code, absl::Duration duration) const;

 private:
  friend class Metrics;
  MethodMetrics(std::string method, prometheus::Family<prometheus::Counter>& calls,
                prometheus::Histogram& durations);

  prometheus::Counter& CallsWith(absl::StatusCode code) const;

  std::string method_;
  prometheus::Family<prometheus::Counter>& calls_;
  prometheus::Counter& successes_;  // Kept, as finding a series takes a lock and allocates.
  prometheus::Histogram& durations_;
};

class Metrics {
 public:
  Metrics();
  ~Metrics();

  MethodMetrics ForMethod(const std::string& method);
  prometheus::Counter& TokensOf(const std::string& tokenizer);

  // Serves /metrics at HOST:PORT until destruction, and returns the port, which 0 leaves to the
  // system.
  absl::StatusOr<int> Expose(const std::string& address);

 private:
  std::shared_ptr<prometheus::Registry> registry_;
  prometheus::Family<prometheus::Counter>& tokens_;
  prometheus::Family<prometheus::Counter>& calls_;
  prometheus::Family<prometheus::Histogram>& durations_;
  std::unique_ptr<prometheus::Exposer> exposer_;
};

}  // namespace tokenfeed::server
