// Operations over serialized messages, which is how a call runs them.

#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "absl/status/statusor.h"

#include "server/handlers/operation.h"
#include "server/messages/message_writer.h"

namespace tokenfeed::server {

using Reply = Planned<Payload>;
using UnaryHandler = std::function<absl::StatusOr<Reply>(std::string_view request, const Call&)>;
using StreamHandler = StreamOf<std::string_view, Payload>;
using NewStreamHandler = std::function<std::unique_ptr<StreamHandler>()>;

// One RPC that the server offers: its name, its handler, and how its calls are treated.
struct Method {
  std::string service;
  std::string name;
  std::variant<UnaryHandler, NewStreamHandler> handler;
  // Set if the work is long however short the request is. Its calls are ranked as heavy from the
  // start.
  bool is_long = false;
  // Set for health and reflection. Their calls need no token, take only small requests, and are
  // served while the server is full or draining.
  bool is_probe = false;
};

}  // namespace tokenfeed::server
