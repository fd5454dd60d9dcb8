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

// A source's listed files, divided into windows. Which pieces a window has follows from the files'
// sizes and the seed. Users' saved checkpoints depend on that, so it must never change. Immutable.
class Source {
 public:
  // Fails as Listing::Of does.
  static absl::StatusOr<std::shared_ptr<const Source>> List(const Storage& storage,
                                                            const SourceSpec& spec,
                                                            const MixtureSpec& mixture);

  const std::string& name() const { return name_; }
  const Recipe& recipe() const { return recipe_; }
  const BatchOptions& batching() const { return batching_; }
  const std::shared_ptr<const Listing>& listing() const { return listing_; }

  // A digest of the files' sizes and their paths relative to the deepest folder that holds them
  // all. Moving that folder does not change it.
  uint64_t files_digest() const { return files_digest_; }

  // The number of windows in each pass, which is at least 1.
  uint64_t windows() const { return windows_; }
  WindowId After(WindowId id) const {
    return id.window + 1 < windows_ ? WindowId{id.pass, id.window + 1} : WindowId{id.pass + 1, 0};
  }

  // The numbers of the window's pieces, in rising order.
  Buffer<uint64_t> PiecesOf(WindowId id) const;

  // The seed for the shuffle that `purpose` names, or nothing if the run is not shuffled.
  std::optional<uint64_t> SeedFor(std::string_view purpose, WindowId id) const;

  // Two windows, even of different calls, have the same key only if one SourceWindow can serve
  // both.
  std::string KeyOf(WindowId id) const;

 private:
  Source(const SourceSpec& spec, const MixtureSpec& mixture,
         std::shared_ptr<const Listing> listing);

  std::string name_;
  Recipe recipe_;
  BatchOptions batching_;  // Its batch size, fields and tensor types are not used.
  std::optional<uint64_t> shuffle_seed_;
  std::shared_ptr<const Listing> listing_;
  uint64_t windows_;
  uint64_t files_digest_;
  std::string key_;
};

// One element for each of MixtureSpec::sources. It is null for a source whose weight is 0.
using Sources = std::vector<std::shared_ptr<const Source>>;

// Lists the files of each source whose weight is positive. Errors name the source.
absl::StatusOr<std::shared_ptr<const Sources>> ListSources(const Storage& storage,
                                                           const MixtureSpec& mixture);

// Two mixtures have the same key only if ListSources gives the same result for both.
std::string SourcesKey(const MixtureSpec& mixture);

}  // namespace tokenfeed
