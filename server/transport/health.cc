#include "server/transport/health.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/time/clock.h"
#include "transport/health.pb.h"

#include "server/calls/protobuf_binding.h"
#include "server/calls/service.h"

namespace tokenfeed::server {
namespace {

using HealthRequest = grpc::health::v1::HealthCheckRequest;
using HealthResponse = grpc::health::v1::HealthCheckResponse;

Planned<HealthResponse> Saying(int status) {
  HealthResponse response;
  response.set_status(static_cast<HealthResponse::ServingStatus>(status));
  return Planned<HealthResponse>::Ready(std::move(response));
}

}  // namespace

class HealthService::Watch final : public StreamOf<HealthRequest, HealthResponse> {
 public:
  explicit Watch(HealthService& health) : health_(health) {}

  ~Watch() override {
    const std::scoped_lock lock(health_.mutex_);
    if (entry_) health_.watchers_.erase(*entry_);
  }

  void Open(const std::function<void()>& wake) override {
    const std::scoped_lock lock(health_.mutex_);
    entry_ = health_.watchers_.insert(health_.watchers_.end(), wake);
  }

  absl::Status Take(const HealthRequest& request, const Call& /*call*/) override {
    if (service_) return absl::InvalidArgumentError("Watch takes one request");
    service_ = request.service();
    return absl::OkStatus();
  }

  absl::Status End() override {
    return service_ ? absl::OkStatus() : absl::InvalidArgumentError("the call has no request");
  }

  Event Next() override {
    if (!service_) return std::nullopt;
    const int status = health_.StatusOf(*service_);
    if (std::exchange(told_, status) == status) return std::nullopt;
    return Saying(status);
  }

  // Any finite time keeps the stream open after the client has sent its only request.
  absl::Time due() const override { return absl::Now() + absl::Hours(24); }

 private:
  HealthService& health_;
  std::optional<std::list<std::function<void()>>::iterator> entry_;
  std::optional<std::string> service_;
  int told_ = HealthResponse::UNKNOWN;
};

int HealthService::StatusOf(std::string_view service) const {
  if (!service.empty() && service != kServiceName) return HealthResponse::SERVICE_UNKNOWN;
  return is_serving() ? HealthResponse::SERVING : HealthResponse::NOT_SERVING;
}

bool HealthService::is_serving() const {
  const std::scoped_lock lock(mutex_);
  return serving_;
}

std::vector<Method> HealthService::Methods() {
  const auto check = [this](const HealthRequest& request,
                            const Call& /*call*/) -> absl::StatusOr<Planned<HealthResponse>> {
    const int status = StatusOf(request.service());
    if (status == HealthResponse::SERVICE_UNKNOWN)
      return absl::NotFoundError("there is no such service");
    return Saying(status);
  };
  const auto watch = [this]() -> std::unique_ptr<StreamOf<HealthRequest, HealthResponse>> {
    return std::make_unique<Watch>(*this);
  };
  return {{.service = kName,
           .name = "Check",
           .handler = BindUnary<HealthRequest>(check),
           .is_probe = true},
          {.service = kName, .name = "Watch", .handler = BindStream(watch), .is_probe = true}};
}

void HealthService::SetServing(bool serving) {
  std::unique_lock lock(mutex_);
  if (std::exchange(serving_, serving) == serving) return;
  const auto watchers = watchers_;
  lock.unlock();
  for (const auto& wake : watchers) wake();
}

}  // namespace tokenfeed::server
