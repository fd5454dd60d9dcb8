#pragma once

#include <vector>

#include "server/calls/method.h"

namespace tokenfeed::server {

class DataLoads;

inline constexpr const char* kServiceName = "tokenfeed.v1.TokenizerService";

// The service's methods, in the order of service.proto. `loads` is null without a data root.
std::vector<Method> ServiceMethods(DataLoads* loads);

}  // namespace tokenfeed::server
