// What gRPC and Protobuf log. A client decides much of it, and must not be able to fill the log.

#pragma once

namespace tokenfeed::server {

// From now on Protobuf logs only what is fatal, and so nothing about messages that do not parse.
// gRPC logs through Log, at most ten lines a second, and without the values of headers.
// Thread-safe; later calls do nothing.
void CaptureLibraryLogs();

// Sets a function to be called, on any thread, if gRPC stops accepting connections. After such a
// failure gRPC never listens again, and reports it only in its log, so this needs
// CaptureLibraryLogs. Debian's gRPC fails so when file descriptors run out; newer versions retry.
void OnListenerLost(void (*listener_lost)());

}  // namespace tokenfeed::server
