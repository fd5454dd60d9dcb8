// What a stream holds between taking an input and giving a batch.

#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "absl/time/time.h"

#include "core/base/buffer.h"
#include "core/collation/excerpt.h"

namespace tokenfeed {

struct HeldExcerpt {
  Excerpt excerpt;
  absl::Time arrival;    // When its input arrived.
  uint8_t carries = 0;   // How often it was put back to wait for a fuller row.
  bool ends_row = true;  // For a finished excerpt: whether it is its row's last.
};

// Excerpts wait until there are enough to choose among, and then leave as finished rows.
class Backlog {
 public:
  // Whatever the lookahead, the backlog is at_limit() once this many excerpts or `max_tokens`
  // tokens wait, and rows are then finished. So changing either limit changes the batches.
  static constexpr size_t kMaxExcerpts = size_t{1} << 20;

  explicit Backlog(uint64_t max_tokens) : max_tokens_(max_tokens) {}

  // Excerpts are held in input order.
  void Hold(HeldExcerpt held);
  // Removes and returns all that wait.
  std::vector<HeldExcerpt> Release();

  std::vector<HeldExcerpt>& waiting() { return waiting_; }
  const std::vector<HeldExcerpt>& waiting() const { return waiting_; }
  Buffer<uint32_t> WaitingLengths() const;
  size_t waiting_inputs() const { return inputs_; }
  uint64_t waiting_tokens() const { return tokens_; }
  bool at_limit() const { return waiting_.size() >= kMaxExcerpts || tokens_ >= max_tokens_; }

  // Whole rows, in the order in which they leave.
  std::deque<HeldExcerpt>& finished() { return finished_; }

 private:
  uint64_t max_tokens_;
  std::vector<HeldExcerpt> waiting_;
  size_t inputs_ = 0;
  uint64_t tokens_ = 0;
  std::deque<HeldExcerpt> finished_;
};

}  // namespace tokenfeed
