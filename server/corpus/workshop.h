#pragma once

#include <cstddef>
#include <mutex>

#include "absl/status/statusor.h"

#include "core/base/supervisor.h"
#include "core/dataset/record_encoder.h"
#include "server/commands/terminal.h"
#include "server/corpus/corpus.h"
#include "server/runtime/catalog.h"

namespace tokenfeed::corpus {

// What a command tokenizes with: a thread for each core, and a line that shows their progress.
class Workshop final : public Supervisor {
 public:
  explicit Workshop(const server::NamedTokenizer& tokenizer);

  const server::ServedTokenizer& served() const { return served_; }
  const Encoders& encoders() const { return encoders_; }

  // The recipe points into the workshop's tokenizer, and must not outlive the workshop.
  absl::StatusOr<Recipe> RecipeFor(const DataFlags& flags) const;

  absl::Status ForEach(size_t count, absl::FunctionRef<void(size_t)> slice) override;
  void Report(Progress progress) override;

  // Erases the progress line. Call it before writing anything else.
  void EndProgress() { line_.reset(); }

 private:
  const size_t threads_;
  server::Metrics metrics_;
  server::ServedTokenizer served_;
  const Encoders encoders_;
  std::mutex mutex_;
  std::optional<commands::ProgressLine> line_;
};

// Writes a warning to standard error. It is the commands' callback for a CacheFolder.
void Warn(std::string_view warning);

}  // namespace tokenfeed::corpus
