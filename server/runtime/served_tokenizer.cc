#include "server/runtime/served_tokenizer.h"

#include <algorithm>
#include <utility>

#include "core/base/status.h"

namespace tokenfeed::server {

absl::StatusOr<NamedTokenizer> NamedTokenizer::Create(std::string name,
                                                      std::shared_ptr<const Tokenizer> tokenizer,
                                                      const ChatSettings& chat) {
  TF_ASSIGN_OR_RETURN(auto format, ChatFormat::Create(*tokenizer, chat));
  return NamedTokenizer{std::move(name), std::move(tokenizer), std::move(format)};
}

std::vector<std::string> NamedTokenizer::Warnings() const {
  std::vector<std::string> warnings = tokenizer->info().warnings;
  for (const auto& entry : chat_format->templates()) {
    const absl::Status status = chat_format->Find(entry.first).status();
    if (!status.ok()) warnings.emplace_back(status.message());
  }
  return warnings;
}

SharedEncoder::SharedEncoder(std::shared_ptr<const Tokenizer> tokenizer, size_t threads,
                             size_t cache_bytes)
    : encoder(std::move(tokenizer), threads, cache_bytes) {
  for (TokenId id = 0; id < encoder.tokenizer().info().id_limit; ++id) {
    max_token_bytes =
        std::max(max_token_bytes, encoder.tokenizer().TokenOf(id).value_or("").size());
  }
}

ServedTokenizer::ServedTokenizer(const NamedTokenizer& named, std::shared_ptr<SharedEncoder> shared,
                                 Metrics& metrics)
    : name_(named.name),
      shared_encoder_(std::move(shared)),
      chat_format_(named.chat_format),
      metrics_(metrics.ForTokenizer(named.name)) {}

absl::StatusOr<std::vector<absl::StatusOr<EncodedInput>>> ServedTokenizer::Encode(
    std::span<const Input> inputs, const EncodeOptions& options, Executor& executor) {
  EncoderCounters counters;
  TF_ASSIGN_OR_RETURN(auto results,
                      shared_encoder_->encoder.EncodeCounting(inputs, options, executor, counters));
  uint64_t tokens = 0;
  for (const auto& result : results) tokens += result.ok() ? result->length() : 0;
  metrics_.tokens.Add(tokens);
  metrics_.unknown_tokens.Add(counters.unknown_tokens);
  metrics_.cache_lookups.Add(counters.words);
  metrics_.cache_hits.Add(counters.words - counters.cache_misses);
  return results;
}

absl::StatusOr<uint32_t> ServedTokenizer::Measure(const Input& input,
                                                  const EncodeOptions& options) {
  InlineExecutor this_thread;
  TF_ASSIGN_OR_RETURN(
      const auto results,
      shared_encoder_->encoder.Encode(
          {&input, 1}, {.split_special_tokens = options.split_special_tokens}, this_thread));
  TF_RETURN_IF_ERROR(results[0].status());
  return results[0]->length();
}

}  // namespace tokenfeed::server
