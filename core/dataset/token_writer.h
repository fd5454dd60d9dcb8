// The first read of a data set.

#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

#include "core/dataset/supervisor.h"
#include "core/dataset/token_store.h"

namespace tokenfeed {

// BatchEncoder::Encode, for the recipe's tokenizer.
using EncodeFunction = std::function<absl::StatusOr<std::vector<absl::StatusOr<EncodedInput>>>(
    std::span<const Input>, const EncodeOptions&, Executor&)>;

struct TokenizeJob {
  const DataRoot& root;
  std::span<const DataFile> files;
  std::span<const Syntax> syntaxes;  // For each file.
  const Recipe& recipe;
  const EncodeFunction& encode;
  // Whether a bad line is stored as such. Otherwise it is INVALID_ARGUMENT, with its "file:line".
  bool keep_bad_lines = false;
};

struct WrittenTokens {
  TokenStore::Header header;
  std::vector<std::string> digests;  // For each file, of the very bytes that were tokenized.
};

// Writes a TokenStore's content. `report` is called from one thread at a time, under a lock.
absl::StatusOr<WrittenTokens> WriteTokens(const TokenizeJob& job, CacheDraft& draft,
                                          Executor& executor,
                                          absl::FunctionRef<void(Progress)> report);

}  // namespace tokenfeed
