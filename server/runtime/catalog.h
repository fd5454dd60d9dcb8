#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <string_view>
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

// A tokenizer with its word caches and its metrics. Thread-safe.
class ServedTokenizer {
 public:
  ServedTokenizer(const NamedTokenizer& named, size_t threads, size_t cache_bytes,
                  Metrics& metrics);

  const std::string& name() const { return name_; }
  const Tokenizer& tokenizer() const { return encoder_.tokenizer(); }
  const TokenizerInfo& info() const { return tokenizer().info(); }
  const ChatFormat& chat_format() const { return *chat_format_; }
  const TokenizerMetrics& metrics() const { return metrics_; }
  // The size of the longest token's spelling.
  size_t max_token_bytes() const { return max_token_bytes_; }

  // As BatchEncoder::Encode, and counts the tokens.
  absl::StatusOr<std::vector<absl::StatusOr<EncodedInput>>> Encode(std::span<const Input> inputs,
                                                                   const EncodeOptions& options,
                                                                   Executor& executor);

  // For a text that may not be the one that is used, so the metrics do not have its tokens.
  absl::StatusOr<uint32_t> Measure(const Input& input, const EncodeOptions& options);

 private:
  std::string name_;
  std::shared_ptr<const ChatFormat> chat_format_;
  BatchEncoder encoder_;
  TokenizerMetrics metrics_;
  size_t max_token_bytes_ = 0;
};

// The tokenizers that the server was started with. Thread-safe.
class Catalog {
 public:
  // The word caches' budget when none is given.
  static uint64_t DefaultCacheBytes(size_t tokenizers, size_t threads, uint64_t max_memory);

  // There is at least one tokenizer, and their names differ. `cache_bytes` is divided evenly among
  // all tokenizers and threads. `metrics` must outlive the catalog.
  Catalog(std::span<const NamedTokenizer> tokenizers, size_t threads, uint64_t cache_bytes,
          Metrics& metrics);

  const std::deque<ServedTokenizer>& tokenizers() const { return tokenizers_; }

  // The first for an empty name. NOT_FOUND lists the known ones.
  absl::StatusOr<ServedTokenizer*> Find(std::string_view name);

 private:
  std::deque<ServedTokenizer> tokenizers_;
};

}  // namespace tokenfeed::server
