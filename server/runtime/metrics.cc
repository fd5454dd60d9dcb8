#include "server/runtime/metrics.h"

#include <exception>
#include <utility>

#include "prometheus/exposer.h"

#include "core/base/status.h"

namespace tokenfeed::server {

MethodMetrics::MethodMetrics(std::string method, prometheus::Family<prometheus::Counter>& calls,
                             prometheus::Histogram& durations)
    : method_(std::move(method)),
      calls_(calls),
      successes_(CallsWith(absl::StatusCode::kOk)),
      durations_(durations) {}

prometheus::Counter& MethodMetrics::CallsWith(absl::StatusCode code) const {
  return calls_.Add({{"method", method_}, {"code", absl::StatusCodeToString(code)}});
}

void MethodMetrics::RecordCall(absl::StatusCode code, absl::Duration duration) const {
  (code == absl::StatusCode::kOk ? successes_ : CallsWith(code)).Increment();
  durations_.Observe(absl::ToDoubleSeconds(duration));
}

Metrics::Metrics()
    : registry_(std::make_shared<prometheus::Registry>()),
      tokens_(prometheus::BuildCounter()
                  .Name("tokenfeed_tokens_total")
                  .Help("Tokens produced, with special tokens, before truncation and padding.")
                  .Register(*registry_)),
      calls_(prometheus::BuildCounter()
                 .Name("tokenfeed_calls_total")
                 .Help("Calls that have ended.")
                 .Register(*registry_)),
      durations_(prometheus::BuildHistogram()
                     .Name("tokenfeed_call_duration_seconds")
                     .Help("Time from a call's arrival to its end.")
                     .Register(*registry_)) {}

Metrics::~Metrics() = default;

MethodMetrics Metrics::ForMethod(const std::string& method) {
  const prometheus::Histogram::BucketBoundaries seconds = {0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03,
                                                           0.1,    0.3,    1,     3,     10};
  return {method, calls_, durations_.Add({{"method", method}}, seconds)};
}

prometheus::Counter& Metrics::TokensOf(const std::string& tokenizer) {
  return tokens_.Add({{"tokenizer", tokenizer}});
}

absl::StatusOr<int> Metrics::Expose(const std::string& address) {
  try {
    exposer_ = std::make_unique<prometheus::Exposer>(address);
  } catch (const std::exception&) {
    return Error(absl::StatusCode::kUnavailable,
                 "cannot serve metrics on %s: it is in use, or not an address of this machine",
                 Quoted(address));
  }
  exposer_->RegisterCollectable(registry_);
  return exposer_->GetListeningPorts().front();
}

}  // namespace tokenfeed::server
