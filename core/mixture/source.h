// One source of a mixture, and the windows that it is read in.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "core/dataset/listing.h"
#include "core/mixture/mixture_spec.h"

namespace tokenfeed {

struct WindowId {
  uint32_t pass = 0;
  uint64_t window = 0;

  friend bool operator==(WindowId, WindowId) = default;
};

// Which pieces a window has follows from the files' sizes and the seed. Checkpoints depend on that,
// so it must never change. Immutable.
class Source {
 public:
  // Fails as Listing::Of does.
  static absl::StatusOr<std::shared_ptr<const Source>> List(const Storage& storage,
                                                            const SourceSpec& spec,
                                                            const MixtureSpec& mixture);

  const std::string& name() const { return name_; }
  const Recipe& recipe() const { return recipe_; }
  const BatchPlan& plan() const { return plan_; }
  const std::shared_ptr<const Listing>& listing() const { return listing_; }

  // Of the files' sizes, and their paths from the folder that holds them all, which may thus be
  // moved.
  uint64_t files_digest() const { return files_digest_; }

  // In each pass. At least one.
  uint64_t windows() const { return windows_; }
  WindowId After(WindowId id) const {
    return id.window + 1 < windows_ ? WindowId{id.pass, id.window + 1} : WindowId{id.pass + 1, 0};
  }

  // The numbers of the window's pieces, in rising order.
  Buffer<uint64_t> PiecesOf(WindowId id) const;

  // For one of the shuffles, or nothing if the run is not shuffled.
  std::optional<uint64_t> SeedFor(std::string_view purpose, WindowId id) const;

  // The same for two windows, of any calls, only if one can serve both.
  std::string KeyOf(WindowId id) const;

 private:
  Source(const SourceSpec& spec, const MixtureSpec& mixture,
         std::shared_ptr<const Listing> listing);

  std::string name_;
  Recipe recipe_;
  BatchPlan plan_;  // Its batch size, fields and tensor types are not used.
  std::optional<uint64_t> shuffle_seed_;
  std::shared_ptr<const Listing> listing_;
  uint64_t windows_;
  uint64_t files_digest_;
  std::string key_;
};

// For each of a mixture's sources. Null for one that rests.
using Sources = std::vector<std::shared_ptr<const Source>>;

// Errors name the source.
absl::StatusOr<std::shared_ptr<const Sources>> ListSources(const Storage& storage,
                                                           const MixtureSpec& mixture);

// The same for two mixtures only if ListSources gives the same for both.
std::string SourcesKey(const MixtureSpec& mixture);

}  // namespace tokenfeed
