#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/status/status.h"

#include "core/base/buffer.h"
#include "core/base/pacing.h"
#include "core/text/char_classes.h"
#include "core/text/span.h"

namespace tokenfeed {

// Non-empty spans of a text, in order and without overlaps.
struct WordList {
  Buffer<uint32_t> starts;
  Buffer<uint32_t> ends;

  size_t size() const { return starts.size(); }
  Span operator[](size_t index) const { return {starts[index], ends[index]}; }

  void push_back(Span word) {
    starts.push_back(word.start);
    ends.push_back(word.end);
  }

  // For a splitter that has appended only to `starts`, at least once: ends each of those words
  // where the next one starts, and the last at `end`.
  void EndAt(uint32_t end) {
    PacedAppend(ends, {starts.data() + ends.size() + 1, starts.end()});
    ends.push_back(end);
  }

  void clear() {
    starts.clear();
    ends.clear();
  }
};

// One thread's working memory for splitters.
struct SplitScratch {
  ClassMasks classes;
  Buffer<uint64_t> marks;
};

// What a stage does at a seam: the place before a space that has two ASCII small letters on each
// side, as in "of| the". Long texts are cut there to be encoded in parallel.
enum class AtSeam {
  kUnknown,  // The two sides may affect each other.
  kJoins,    // They do not, and the seam lies inside a word.
  kSplits,   // They do not, and a word ends at the seam.
};

// Cuts text into words without changing it. Immutable and thread-safe.
class Splitter {
 public:
  virtual ~Splitter() = default;

  // Appends the words of `text`, which is valid UTF-8 and not empty, with `base` added to their
  // positions.
  virtual absl::Status Split(std::string_view text, uint32_t base, SplitScratch& scratch,
                             WordList& words) const = 0;

  virtual AtSeam at_seam() const { return AtSeam::kUnknown; }

 protected:
  // Below this many bytes, setting up vectors costs more than it saves.
  static constexpr size_t kMinVectorBytes = 12;
};

}  // namespace tokenfeed
