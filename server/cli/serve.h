#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"

#include "server/runtime/limits.h"
#include "server/runtime/log.h"
#include "server/transport/tls.h"

namespace tokenfeed::server {

struct ServeFlags {
  std::vector<std::string> tokenizers;
  std::string tokenizers_file;
  std::vector<std::string> chat_templates;
  std::vector<std::string> addresses = {"127.0.0.1:50051"};
  std::string http_address;
  std::string metrics_address = "127.0.0.1:9464";
  std::string health_address;
  std::optional<size_t> threads;
  std::optional<uint64_t> word_cache_bytes;
  Limits limits;
  // These replace the members of `limits` with the same names. They are optional because their
  // defaults depend on the machine.
  std::optional<uint64_t> max_memory;
  std::optional<uint64_t> max_inflight_bytes;
  std::optional<uint64_t> max_streams;
  std::string data_root;
  std::string cache_dir;
  std::optional<uint64_t> max_cache_bytes;
  TlsFiles tls;
  std::string token_file;
  // Within the 30 seconds that Kubernetes allows by default.
  absl::Duration grace_period = absl::Seconds(25);
  absl::Duration max_connection_age = absl::InfiniteDuration();
  LogFormat log_format = LogFormat::kText;
  absl::Duration slow_call = absl::InfiniteDuration();  // Infinite: no call is logged.
  std::optional<pid_t> private_to;
};

std::filesystem::path DefaultCacheFolder();

// `tokenfeed serve`: returns after SIGTERM or SIGINT, or if the server cannot start or listen.
// SIGHUP has it read the TLS files and --tokenizers-file again. It takes over the process's
// signals, so no other thread may exist yet.
absl::Status Serve(const ServeFlags& flags);

}  // namespace tokenfeed::server
