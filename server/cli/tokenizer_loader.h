#pragma once

#include <condition_variable>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"

#include "server/cli/sources.h"

namespace tokenfeed::server {

// Loads a server's tokenizers. Sources whose files have the same names and content share one
// Tokenizer, for as long as it is in use. Thread-safe.
class TokenizerLoader {
 public:
  explicit TokenizerLoader(uint64_t max_memory) : max_memory_(max_memory) {}

  // Downloads what it must, and logs its progress and the tokenizer's warnings. It waits for other
  // loads if the memory would not hold them all. With `must_fit`, it is RESOURCE_EXHAUSTED if the
  // memory would not hold this one.
  absl::StatusOr<NamedTokenizer> Load(const TokenizerSource& source, bool must_fit);

 private:
  struct Shared {
    std::mutex loading;
    std::weak_ptr<const Tokenizer> tokenizer;
    std::map<std::string, std::weak_ptr<const ChatFormat>>
        formats;  // Keyed by the names and content of the source's --chat-template files.
  };

  std::shared_ptr<Shared> SharedBy(const std::string& content);
  absl::StatusOr<NamedTokenizer> LoadAnew(const TokenizerSource& source,
                                          const std::filesystem::path& main, bool must_fit);

  const uint64_t max_memory_;
  std::mutex mutex_;
  std::condition_variable load_ended_;
  std::map<std::string, std::shared_ptr<Shared>> shared_;  // By the files' content.
  uint64_t reserved_bytes_ = 0;
};

}  // namespace tokenfeed::server
