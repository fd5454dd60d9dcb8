// What a mixture is made from. service.proto says what each option means.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"

#include "core/dataset/recipe.h"
#include "core/feed/batch_options.h"

namespace tokenfeed {

struct SourceSpec {
  static constexpr uint64_t kDefaultWindowBytes = uint64_t{256} << 20;

  std::string name;
  std::vector<std::string> files;  // Paths or globs.
  Recipe recipe;
  double weight = 1;
  uint32_t passes = 0;  // 0: no end.
  uint64_t window_bytes = kDefaultWindowBytes;
};

struct MixtureSpec {
  static constexpr size_t kMaxSources = 4096;
  static constexpr size_t kMaxNameBytes = 256;
  static constexpr uint64_t kMaxStepRows = uint64_t{1} << 22;

  // Their recipes have one tokenizer, and the same encoding options.
  std::vector<SourceSpec> sources;
  BatchOptions batching;
  std::optional<uint64_t> shuffle_seed;

  // INVALID_ARGUMENT, naming the option, unless a run can be made of it.
  absl::Status Check(uint32_t world_size) const;

  bool is_group() const { return sources[0].recipe.columns.is_group; }
  bool has_extras() const;
};

}  // namespace tokenfeed
