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
    // The sources from --tokenizer. They come before the file's, and are loaded only once.
    std::vector<TokenizerSource> fixed;
    std::filesystem::path file;  // May be empty.
    std::vector<std::string> chat_templates;
    size_t threads = 1;
    uint64_t max_memory = 0;
  };

  explicit Roster(Options options) : options_(std::move(options)), loader_(options_.max_memory) {}

  // Fills the catalog at start-up. Fails if a fixed source does not load, or if the file cannot be
  // read. A bad line in the file is only logged and counted.
  absl::Status Load(Catalog& catalog);

  // Call this about twice a second. It applies the file once that has changed and then stayed the
  // same for a moment, and retries bad lines every 30 seconds. With `afresh`, it applies the file
  // at once, and reads the files of all the tokenizers listed there again.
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
  absl::Time changed_;  // When `last_read_` last changed.
  absl::StatusOr<std::string> applied_;
  std::vector<std::string> faults_;
  absl::Time next_try_ = absl::InfiniteFuture();
};

}  // namespace tokenfeed::server
