#pragma once

#include <vector>

#include "server/calls/method.h"

namespace tokenfeed::server {

class EpochLoads;

inline constexpr const char* kServiceName = "tokenfeed.v1.TokenizerService";

// The service's methods, in the order of service.proto. `loads` is null without a data root.
std::vector<Method> ServiceMethods(EpochLoads* loads);

}  // namespace tokenfeed::server
