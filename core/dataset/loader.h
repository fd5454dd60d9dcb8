#pragma once

#include <memory>

#include "absl/status/statusor.h"

#include "core/dataset/epoch.h"
#include "core/dataset/epoch_spec.h"
#include "core/dataset/shard_loader.h"

namespace tokenfeed {

// Finds an epoch's tokens and plan in the cache, and builds what is missing or damaged, or waits
// for whoever is building it. So it may block for as long as it takes to read the files.
// FAILED_PRECONDITION if the fingerprint is not the one expected. It may throw Interrupted or
// std::bad_alloc, and then holds no lock and leaves no unfinished file in the cache.
absl::StatusOr<std::shared_ptr<const Epoch>> LoadEpoch(const EpochSpec& spec,
                                                       const LoadContext& context);

}  // namespace tokenfeed
