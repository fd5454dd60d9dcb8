#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "server/transport/call.h"

namespace tokenfeed::server {

inline constexpr const char* kServiceName = "tokenfeed.v1.TokenizerService";

// What the arguments refer to must outlive the service.
std::unique_ptr<grpc::Service> NewService(const Backend& backend, Metrics& metrics);

}  // namespace tokenfeed::server
