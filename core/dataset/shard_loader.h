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
  // If false, meeting a bad record while tokenizing is INVALID_ARGUMENT, with its place. Either
  // way, a shard that is already in the cache may hold bad records.
  bool keep_bad_records = false;
};

// Finds the pieces' shards in the cache, and makes those that are missing or out of date, or waits
// for whoever is making them. A piece whose file has another stamp is read again, but tokenized
// only if its content differs. Shards that were finished stay, whatever error or exception follows.
//
// It then calls `use` with the shards, and returns its status. If that is DATA_LOSS, it rebuilds
// the damaged shards and calls `use` again, up to four calls in all.
absl::Status WithShards(
    const ShardRequest& request, const LoadContext& context,
    absl::FunctionRef<absl::Status(const std::shared_ptr<const TokenStore>&)> use);

}  // namespace tokenfeed
