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

  // The length that would be at `index` if all were sorted. `index` must be less than inputs().
  uint32_t At(uint64_t index) const;
  // How many have from `least` to `most` tokens.
  uint64_t Between(uint64_t least, uint64_t most) const;

  // Returns a bar chart of the lengths, in which bins above `max_length` have another colour. At
  // least one length must have been added.
  Table Histogram(uint32_t max_length) const;

 private:
  absl::btree_map<uint64_t, uint64_t> counts_;
  uint64_t inputs_ = 0;
  uint64_t tokens_ = 0;
};

}  // namespace tokenfeed::commands
