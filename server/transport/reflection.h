#pragma once

#include <string>
#include <vector>

#include "server/calls/method.h"

namespace tokenfeed::server {

// gRPC's reflection protocol, as v1 and as v1alpha. It lists `services`, and itself.
std::vector<Method> ReflectionMethods(std::vector<std::string> services);

}  // namespace tokenfeed::server
