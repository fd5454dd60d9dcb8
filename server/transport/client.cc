#include "server/transport/client.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/client_interceptor.h>

#include <future>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "transport/health.pb.h"

#include "core/base/status.h"
#include "server/calls/bearer_token.h"
#include "server/transport/address.h"
#include "server/transport/tls.h"

namespace tokenfeed::server {
namespace {

namespace hooks = grpc::experimental;

// Adds the bearer token to each call. gRPC's own call credentials are sent only over TLS, which a
// Unix socket does not need.
class TokenSender final : public hooks::Interceptor,
                          public hooks::ClientInterceptorFactoryInterface {
 public:
  explicit TokenSender(std::string token) : token_(std::move(token)) {}

  hooks::Interceptor* CreateClientInterceptor(hooks::ClientRpcInfo* /*call*/) override {
    return new TokenSender(token_);
  }

  void Intercept(hooks::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(
            hooks::InterceptionHookPoints::PRE_SEND_INITIAL_METADATA)) {
      batch->GetSendInitialMetadata()->emplace(BearerToken::kHeader, "Bearer " + token_);
    }
    batch->Proceed();
  }

 private:
  std::string token_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::Channel>> Connect(const Endpoint& endpoint) {
  TF_ASSIGN_OR_RETURN(const Address address, Address::Parse(endpoint.address));
  TF_ASSIGN_OR_RETURN(const auto credentials,
                      CredentialsForClient({endpoint.tls_cert, endpoint.tls_key, endpoint.tls_ca}));
  std::vector<std::unique_ptr<hooks::ClientInterceptorFactoryInterface>> interceptors;
  if (!endpoint.token_file.empty()) {
    TF_ASSIGN_OR_RETURN(std::string token, ReadTokenFile(endpoint.token_file));
    interceptors.push_back(std::make_unique<TokenSender>(std::move(token)));
  }
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);  // http_proxy is meant for the Hub.
  return hooks::CreateCustomChannelWithInterceptors(address.ToString(), credentials, arguments,
                                                    std::move(interceptors));
}

absl::Status CheckHealth(const std::shared_ptr<grpc::Channel>& channel, absl::Duration timeout) {
  using Request = grpc::health::v1::HealthCheckRequest;
  using Response = grpc::health::v1::HealthCheckResponse;
  grpc::ClientContext context;
  context.set_deadline(absl::ToChronoTime(absl::Now() + timeout));
  const Request request;
  Response response;
  const auto outcome = std::make_shared<std::promise<grpc::Status>>();
  std::future<grpc::Status> future = outcome->get_future();
  grpc::TemplatedGenericStub<Request, Response>(channel).UnaryCall(
      &context, "/grpc.health.v1.Health/Check", {}, &request, &response,
      [outcome](const grpc::Status& status) { outcome->set_value(status); });
  const grpc::Status status = future.get();
  if (!status.ok()) return absl::UnavailableError(status.error_message());
  if (response.status() == Response::SERVING) return absl::OkStatus();
  return absl::UnavailableError(Response::ServingStatus_Name(response.status()));
}

}  // namespace tokenfeed::server
