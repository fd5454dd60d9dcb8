#pragma once

#include <cstdint>

#include "absl/container/btree_map.h"

#include "server/commands/terminal.h"

namespace tokenfeed::commands {

// How many inputs have each length.
class LengthCounts {
 public:
  void Add(uint32_t length);

  uint64_t inputs() const { return inputs_; }
  uint64_t tokens() const { return tokens_; }

  // The length at this index, which is below inputs(), if all were sorted.
  uint32_t At(uint64_t index) const;
  // How many have from `least` to `most` tokens.
  uint64_t Between(uint64_t least, uint64_t most) const;

  // There must be an input. Bins above `max_length` have another colour.
  Table Histogram(uint32_t max_length) const;

 private:
  absl::btree_map<uint64_t, uint64_t> counts_;
  uint64_t inputs_ = 0;
  uint64_t tokens_ = 0;
};

}  // namespace tokenfeed::commands
