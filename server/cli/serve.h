#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"

#include "server/runtime/limits.h"

namespace tokenfeed::server {

struct ServeFlags {
  std::vector<std::string> tokenizers;
  std::vector<std::string> addresses = {"127.0.0.1:50051"};
  std::string metrics_address = "127.0.0.1:9464";
  std::optional<size_t> threads;
  std::optional<uint64_t> word_cache_bytes;
  Limits limits;
  std::string data_root;
  std::string cache_dir;
  std::optional<uint64_t> max_cache_bytes;
};

// `tokenfeed serve`: returns after SIGTERM or SIGINT, or if the server cannot start. It takes over
// the process's signals, so no other thread may exist yet.
absl::Status Serve(const ServeFlags& flags);

}  // namespace tokenfeed::server
