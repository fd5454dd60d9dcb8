#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tokenfeed::hub {

// A model on the Hub. Neither part can lead out of a folder that it is appended to.
struct ModelName {
  // Reads "[owner/]name[@revision]". Nothing if the Hub allows no such name.
  static std::optional<ModelName> Parse(std::string_view text);

  std::string repository;
  std::string revision;  // A branch, tag or commit.
};

// Whether `text` is a full commit hash.
bool IsCommit(std::string_view text);

}  // namespace tokenfeed::hub
