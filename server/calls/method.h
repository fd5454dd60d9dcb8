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

struct Method {
  std::string service;
  std::string name;
  std::variant<UnaryHandler, NewStreamHandler> handler;
  // Its work is long however short its request.
  bool is_long = false;
  // Health and reflection. They need no token, take only small requests, and are served while the
  // server is full or draining.
  bool is_probe = false;
};

}  // namespace tokenfeed::server
