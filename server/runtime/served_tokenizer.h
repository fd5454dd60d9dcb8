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

// A loaded tokenizer, with the name and the chat format under which it is to be served.
struct NamedTokenizer {
  static absl::StatusOr<NamedTokenizer> Create(std::string name,
                                               std::shared_ptr<const Tokenizer> tokenizer,
                                               const ChatSettings& chat = {});

  // Returns the tokenizer's own warnings, and one for each chat template that does not compile.
  std::vector<std::string> Warnings() const;

  std::string name;
  std::shared_ptr<const Tokenizer> tokenizer;
  std::shared_ptr<const ChatFormat> chat_format;
};

// The encoder and word caches of one tokenizer, shared by all the names that it is served under.
// Thread-safe.
struct SharedEncoder {
  SharedEncoder(std::shared_ptr<const Tokenizer> tokenizer, size_t threads, size_t cache_bytes);

  BatchEncoder encoder;
  size_t max_token_bytes = 0;  // The size of the longest token's spelling.
};

// One name of a tokenizer, with its chat format and its metrics. Thread-safe.
class ServedTokenizer : public std::enable_shared_from_this<ServedTokenizer> {
 public:
  // `shared` must have been made for `named.tokenizer`.
  ServedTokenizer(const NamedTokenizer& named, std::shared_ptr<SharedEncoder> shared,
                  Metrics& metrics);

  const std::string& name() const { return name_; }
  SharedEncoder& shared_encoder() const { return *shared_encoder_; }
  const Tokenizer& tokenizer() const { return shared_encoder_->encoder.tokenizer(); }
  const TokenizerInfo& info() const { return tokenizer().info(); }
  const ChatFormat& chat_format() const { return *chat_format_; }
  const TokenizerMetrics& metrics() const { return metrics_; }

  // As BatchEncoder::Encode, and also adds the tokens and cache lookups to the metrics.
  absl::StatusOr<std::vector<absl::StatusOr<EncodedInput>>> Encode(std::span<const Input> inputs,
                                                                   const EncodeOptions& options,
                                                                   Executor& executor);

  // Returns the number of tokens in `input`, on the calling thread. It is for trial texts, such as
  // a chat that may yet be shortened, so the metrics do not count them. Of `options`, only
  // `split_special_tokens` is used.
  absl::StatusOr<uint32_t> Measure(const Input& input, const EncodeOptions& options);

 private:
  std::string name_;
  std::shared_ptr<SharedEncoder> shared_encoder_;
  std::shared_ptr<const ChatFormat> chat_format_;
  TokenizerMetrics metrics_;
};

}  // namespace tokenfeed::server
