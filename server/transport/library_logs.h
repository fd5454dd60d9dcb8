// What gRPC and Protobuf log. A client decides much of it, and must not be able to fill the log.

#pragma once

namespace tokenfeed::server {

// From now on Protobuf logs only what is fatal, and so nothing about messages that do not parse.
// gRPC logs through Log, at most ten lines a second, and without the values of headers.
// Thread-safe; later calls do nothing.
void CaptureLibraryLogs();

// Once gRPC gives up on accepting a connection it never listens again, and tells only its log.
// Debian's gRPC does so when descriptors run out, while a current one retries then. After
// CaptureLibraryLogs, `listener_lost` is called when it happens, on any thread.
void OnListenerLost(void (*listener_lost)());

}  // namespace tokenfeed::server
