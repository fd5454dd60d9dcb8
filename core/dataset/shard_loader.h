#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

#include "core/base/supervisor.h"
#include "core/cache/cache_folder.h"
#include "core/dataset/record_encoder.h"
#include "core/dataset/token_store.h"

namespace tokenfeed {

// What every load of tokens works with. It must outlive the load.
struct LoadContext {
  const Storage& storage;
  CacheFolder& cache;
  const Encoders& encoders;
  Supervisor& supervisor;
};

struct ShardRequest {
  const Recipe& recipe;
  std::shared_ptr<const Listing> listing;
  std::span<const uint64_t> pieces;  // Their numbers, in rising order.
  // Whether the shards of lines are to have the digests that a fingerprint needs.
  bool hash_blocks = false;
  // Otherwise, to meet a bad record while tokenizing is INVALID_ARGUMENT, with its place. A shard
  // that is found may have some either way.
  bool keep_bad_records = false;
};

// Finds the pieces' shards in the cache, and makes those that are missing or out of date, or waits
// for whoever is making them. A piece whose file has another stamp is read again, but tokenized
// only if its content differs. Shards that were finished stay, whatever error or exception follows.
//
// It then returns what `use` does, but starts again if that finds a shard damaged.
absl::Status WithShards(
    const ShardRequest& request, const LoadContext& context,
    absl::FunctionRef<absl::Status(const std::shared_ptr<const TokenStore>&)> use);

}  // namespace tokenfeed
