#pragma once

#include <thread>

namespace grpc {
class Server;
}

namespace tokenfeed::server {

// A gRPC thread that has had nothing to do for a second sleeps for 100 ms, and on a quiet server a
// call that arrives meanwhile waits for it. The returned thread keeps one of them awake, by
// checking the server's health within the process. It must be stopped before the server is.
std::jthread StartHeartbeat(grpc::Server& server);

}  // namespace tokenfeed::server
