#include "server/cli/health.h"

#include <cstdio>
#include <cstdlib>

#include "core/base/status.h"
#include "server/cli/serve.h"
#include "server/transport/address.h"
#include "server/transport/client.h"

namespace tokenfeed::server {
namespace {

std::string UsualAddress() {
  for (const char* variable : {"TOKENFEED_HEALTH_LISTEN", "TOKENFEED_LISTEN"}) {
    const char* value = std::getenv(variable);
    const std::string list = value == nullptr ? "" : value;
    if (!list.empty()) return list.substr(0, list.find(','));
  }
  return ServeFlags().addresses.front();
}

}  // namespace

absl::Status Health(const std::string& address) {
  TF_ASSIGN_OR_RETURN(Address server, Address::Parse(address.empty() ? UsualAddress() : address));
  if (server.host == "0.0.0.0" || server.host == "[::]") server.host = "127.0.0.1";
  TF_ASSIGN_OR_RETURN(const auto channel, Connect({.address = server.ToString()}));
  TF_RETURN_IF_ERROR(WithContext(server.ToString(), CheckHealth(channel, absl::Seconds(3))));
  std::puts("SERVING");
  return absl::OkStatus();
}

}  // namespace tokenfeed::server
