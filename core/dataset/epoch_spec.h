// What an epoch is made from, and its fingerprint.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "core/dataset/recipe.h"
#include "core/dataset/token_store.h"
#include "core/feed/batch_options.h"

namespace tokenfeed {

struct EpochSpec {
  std::vector<std::string> files;  // Paths or globs.
  Recipe recipe;
  BatchOptions batching;
  std::optional<uint64_t> shuffle_seed;
  uint32_t epoch = 0;
  std::string expected_fingerprint;  // Empty: any.

  // Two specs have the same key only if one Epoch can serve both. With many files it calls
  // Checkpoint.
  std::string Key() const;
};

// Users' saved checkpoints hold fingerprints, so what the functions below return must never change.
// A new option may enter a fingerprint only when it is set. A planner that gives other batches must
// get the next version, and this planner must stay, to serve the fingerprints that start with "v1".
inline constexpr std::string_view kPlannerVersion = "v1";

// A digest of the content of the store's files, in order. The store must hold whole files. Their
// names and compression do not affect it. It covers all the bytes of a file of lines, but only the
// values that are read from any other. Fails only as the store does.
absl::StatusOr<std::string> ContentDigest(const TokenStore& tokens);

// The planner's version, a hyphen, and the SHA-256 of all that the batches depend on.
std::string Fingerprint(const EpochSpec& spec, std::string_view content_digest);

// The seed of one of an epoch's shuffles, or nothing if it is not shuffled.
std::optional<uint64_t> SeedFor(const EpochSpec& spec, std::string_view purpose);

}  // namespace tokenfeed
