#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tokenfeed::hub {

// A model on the Hub. Parse rejects ".." and the like, so its fields are safe to append to a path.
struct ModelName {
  // Reads "[owner/]name[@revision]" or "owner/name/subfolder[@revision]". Nothing if the Hub allows
  // no such name.
  static std::optional<ModelName> Parse(std::string_view text);

  // The path in the repository of a file in the subfolder.
  std::string PathOf(std::string_view name) const;

  std::string repository;
  std::string revision;   // A branch, tag or commit.
  std::string subfolder;  // Empty for the top of the repository.
};

// Whether `text` is a full commit hash.
bool IsCommit(std::string_view text);

}  // namespace tokenfeed::hub
