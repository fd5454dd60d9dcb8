// A tokenizer as calls use it.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "core/chat/chat_format.h"
#include "core/tokenizer/batch_encoder.h"
#include "core/tokenizer/tokenizer.h"
#include "server/runtime/metrics.h"

namespace tokenfeed::server {

struct NamedTokenizer {
  static absl::StatusOr<NamedTokenizer> Create(std::string name,
                                               std::shared_ptr<const Tokenizer> tokenizer,
                                               const ChatSettings& chat = {});

  // The tokenizer's, and one for each chat template that does not compile.
  std::vector<std::string> Warnings() const;

  std::string name;
  std::shared_ptr<const Tokenizer> tokenizer;
  std::shared_ptr<const ChatFormat> chat_format;
};

// What all the names of one tokenizer share. Thread-safe.
struct Engine {
  Engine(std::shared_ptr<const Tokenizer> tokenizer, size_t threads, size_t cache_bytes);

  BatchEncoder encoder;
  size_t max_token_bytes = 0;  // The size of the longest token's spelling.
};

// One name of a tokenizer, with its chat format and its metrics. Thread-safe.
class ServedTokenizer : public std::enable_shared_from_this<ServedTokenizer> {
 public:
  // `engine` is that of the named tokenizer.
  ServedTokenizer(const NamedTokenizer& named, std::shared_ptr<Engine> engine, Metrics& metrics);

  const std::string& name() const { return name_; }
  Engine& engine() const { return *engine_; }
  const Tokenizer& tokenizer() const { return engine_->encoder.tokenizer(); }
  const TokenizerInfo& info() const { return tokenizer().info(); }
  const ChatFormat& chat_format() const { return *chat_format_; }
  const TokenizerMetrics& metrics() const { return metrics_; }

  // As BatchEncoder::Encode, and counts the tokens.
  absl::StatusOr<std::vector<absl::StatusOr<EncodedInput>>> Encode(std::span<const Input> inputs,
                                                                   const EncodeOptions& options,
                                                                   Executor& executor);

  // For a text that may not be the one that is used, so the metrics do not have its tokens.
  absl::StatusOr<uint32_t> Measure(const Input& input, const EncodeOptions& options);

 private:
  std::string name_;
  std::shared_ptr<Engine> engine_;
  std::shared_ptr<const ChatFormat> chat_format_;
  TokenizerMetrics metrics_;
};

}  // namespace tokenfeed::server
