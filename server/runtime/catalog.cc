#include "server/runtime/catalog.h"

#include <algorithm>

#include "absl/strings/str_join.h"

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

ServedTokenizer::ServedTokenizer(const NamedTokenizer& named, size_t threads, size_t cache_bytes,
                                 Metrics& metrics)
    : name_(named.name),
      chat_format_(named.chat_format),
      encoder_(named.tokenizer, threads, cache_bytes),
      metrics_(metrics.ForTokenizer(named.name)) {
  for (TokenId id = 0; id < info().id_limit; ++id) {
    max_token_bytes_ = std::max(max_token_bytes_, tokenizer().TokenOf(id).value_or("").size());
  }
  metrics.Watch("tokenfeed_tokenizer_info", "Always 1.",
                {{"tokenizer", name_}, {"fingerprint", info().fingerprint}}, [] { return 1; });
  const Metrics::Labels labels = {{"tokenizer", name_}};
  metrics.Watch("tokenfeed_unknown_tokens_total", "Tokens produced that are the unknown token.",
                labels, [this] { return encoder_.counters().unknown_tokens; });
  metrics.Watch("tokenfeed_word_cache_lookups_total", "Words looked up in the word caches.", labels,
                [this] { return encoder_.counters().words; });
  metrics.Watch("tokenfeed_word_cache_hits_total", "Words found in the word caches.", labels,
                [this] {
                  const EncoderCounters counters = encoder_.counters();
                  return counters.words - counters.cache_misses;
                });
}

absl::StatusOr<std::vector<absl::StatusOr<EncodedInput>>> ServedTokenizer::Encode(
    std::span<const Input> inputs, const EncodeOptions& options, Executor& executor) {
  TF_ASSIGN_OR_RETURN(auto results, encoder_.Encode(inputs, options, executor));
  uint64_t tokens = 0;
  for (const auto& result : results) tokens += result.ok() ? result->length() : 0;
  metrics_.tokens.Add(tokens);
  return results;
}

absl::StatusOr<uint32_t> ServedTokenizer::Measure(const Input& input,
                                                  const EncodeOptions& options) {
  InlineExecutor this_thread;
  TF_ASSIGN_OR_RETURN(
      const auto results,
      encoder_.Encode({&input, 1}, {.split_special_tokens = options.split_special_tokens},
                      this_thread));
  TF_RETURN_IF_ERROR(results[0].status());
  return results[0]->length();
}

uint64_t Catalog::DefaultCacheBytes(size_t tokenizers, size_t threads, uint64_t max_memory) {
  constexpr uint64_t kEach = uint64_t{32} << 20;
  constexpr uint64_t kInAll = uint64_t{512} << 20;
  return std::min({kEach * tokenizers * threads, kInAll, max_memory / 8});
}

Catalog::Catalog(std::span<const NamedTokenizer> tokenizers, size_t threads, uint64_t cache_bytes,
                 Metrics& metrics) {
  for (const NamedTokenizer& named : tokenizers) {
    tokenizers_.emplace_back(named, threads, cache_bytes / tokenizers.size(), metrics);
  }
}

absl::StatusOr<ServedTokenizer*> Catalog::Find(std::string_view name) {
  for (ServedTokenizer& served : tokenizers_) {
    if (name.empty() || served.name() == name) return &served;
  }
  const auto append_name = [](std::string* out, const ServedTokenizer& served) {
    out->append(served.name());
  };
  return Error(absl::StatusCode::kNotFound, "no tokenizer is named %s; this server has %s",
               Quoted(name), absl::StrJoin(tokenizers_, ", ", append_name));
}

}  // namespace tokenfeed::server
