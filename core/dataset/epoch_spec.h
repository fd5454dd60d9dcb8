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
#include "core/feed/batch_plan.h"

namespace tokenfeed {

struct EpochSpec {
  std::vector<std::string> files;  // Paths or globs.
  Recipe recipe;
  BatchPlan plan;
  std::optional<uint64_t> shuffle_seed;
  uint32_t epoch = 0;
  std::string expected_fingerprint;  // Empty: any.

  // The same for two specs only if one Epoch can serve both. Many files make it pass checkpoints.
  std::string Key() const;
};

// Checkpoints hold fingerprints, so what the functions below return must never change. An option
// that is added later enters them only when it is set. A planner that gives other batches gets the
// next version, and this one stays for the fingerprints that name it.
inline constexpr std::string_view kPlannerVersion = "v1";

// Of whole files, in order. Their names and compression do not enter. A file of lines enters with
// all its bytes, and any other with the values that are read. Fails only as the store does.
absl::StatusOr<std::string> ContentDigest(const TokenStore& tokens);

// The planner's version, a hyphen, and the SHA-256 of all that the batches depend on.
std::string Fingerprint(const EpochSpec& spec, std::string_view content_digest);

// The seed of one of an epoch's shuffles, or nothing if it is not shuffled.
std::optional<uint64_t> SeedFor(const EpochSpec& spec, std::string_view purpose);

}  // namespace tokenfeed
