#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace tokenfeed::hub {

// How far the download of one file has come. The views last for one call.
struct Progress {
  std::string_view model;
  std::string_view file;
  uint64_t bytes = 0;
  uint64_t total_bytes = 0;  // 0 if unknown.
  bool done = false;         // Set in the last report of a file that arrived whole.
};

// How to reach the Hugging Face Hub. Callbacks run on the caller's thread.
struct Options {
  // Reads HF_ENDPOINT, HF_TOKEN, HF_HOME, HF_HUB_OFFLINE and their kin as huggingface_hub does.
  static Options FromEnvironment();

  std::string endpoint = "https://huggingface.co";
  // Where the Hub itself is, as "scheme://host:port". A mirror may redirect there.
  std::vector<std::string> hub_origins = {"https://huggingface.co:443", "https://hf.co:443"};
  // Sent to the endpoint's scheme, host and port and to `hub_origins`, and nowhere else.
  std::string token;
  // Whether the token is that of `hf auth login`, which expires unless huggingface_hub renews it.
  bool token_is_stored = false;
  std::filesystem::path certificates;  // The authorities to trust. Empty for the system's.
  std::filesystem::path cache;
  bool offline = false;
  // How long to wait for the facts about a file, and for the next bytes of its content.
  std::chrono::seconds metadata_timeout{10};
  std::chrono::seconds download_timeout{10};

  std::function<void(const Progress&)> on_progress = [](const Progress&) {};
  // Told of each wait before a retry, and of each use of the cache in the Hub's stead.
  std::function<void(std::string_view)> on_warning = [](std::string_view) {};
  std::function<void(std::chrono::seconds)> sleep = [](std::chrono::seconds time) {
    std::this_thread::sleep_for(time);
  };
};

// $XDG_CACHE_HOME, or else ~/.cache.
std::filesystem::path UserCacheFolder();

}  // namespace tokenfeed::hub
