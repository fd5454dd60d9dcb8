#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "server/cli/sources.h"
#include "server/cli/tokenizer_loader.h"
#include "server/runtime/catalog.h"

namespace tokenfeed::server {

// Keeps a catalog in step with --tokenizer and --tokenizers-file. Not thread-safe.
class Roster {
 public:
  struct Options {
    std::vector<TokenizerSource> fixed;  // They come first, and are loaded only once.
    std::filesystem::path file;          // May be empty.
    std::vector<std::string> chat_templates;
    size_t threads = 1;
    uint64_t max_memory = 0;
  };

  explicit Roster(Options options) : options_(std::move(options)), loader_(options_.max_memory) {}

  // Fails if a fixed source does, or if the file cannot be read. A bad line is logged and counted.
  absl::Status Load(Catalog& catalog);

  // For about twice a second. It takes the file once that has changed and come to rest, and tries
  // its bad lines again now and then. With `afresh`, it takes the file at once, and reads the files
  // of all its tokenizers again.
  void Follow(Catalog& catalog, bool afresh);

 private:
  absl::Status Apply(Catalog& catalog, const std::string& content, bool afresh);
  std::vector<absl::Status> LoadAll(Catalog& catalog, const std::vector<TokenizerSource>& sources);
  void Report(Catalog& catalog, std::vector<std::string> faults);

  const Options options_;
  TokenizerLoader loader_;
  bool is_serving_ = false;
  std::map<std::string, TokenizerSource> loaded_;  // By name.
  absl::StatusOr<std::string> last_read_;
  absl::Time changed_;  // When `last_read_` did.
  absl::StatusOr<std::string> applied_;
  std::vector<std::string> faults_;
  absl::Time next_try_ = absl::InfiniteFuture();
};

}  // namespace tokenfeed::server
