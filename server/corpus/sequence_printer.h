#pragma once

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"

#include "core/dataset/arrangement.h"
#include "server/commands/terminal.h"

namespace tokenfeed::corpus {

// Writes where each sequence of a step is from, and its text.
class SequencePrinter {
 public:
  // The arguments must outlive the printer.
  SequencePrinter(const Tokenizer& tokenizer, const BatchOptions& batching, bool as_json);

  void StartBatch(uint32_t rank) {
    rank_ = rank;
    row_ = 0;
  }

  // Takes the batch's next excerpt. `source` is empty for an epoch.
  absl::Status Print(const TokenStore& tokens, const StoredExcerpt& excerpt,
                     std::string_view source, uint32_t pass);

 private:
  const Tokenizer& tokenizer_;
  const BatchOptions& batching_;
  bool as_json_;
  commands::Output output_;
  uint32_t rank_ = 0;
  uint32_t row_ = 0;
};

}  // namespace tokenfeed::corpus
