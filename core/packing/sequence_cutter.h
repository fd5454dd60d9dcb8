// From inputs to sequences that fit a row: what is kept of each, and where it is cut.

#pragma once

#include <cstdint>
#include <string>

#include "core/collation/excerpt.h"
#include "core/packing/options.h"
#include "core/packing/row_plan.h"
#include "core/tokenizer/encoded_input.h"

namespace tokenfeed {

// What becomes of one input.
struct Verdict {
  uint32_t length = 0;    // With an appended end-of-sequence token.
  uint32_t kept = 0;      // Its first tokens, which are packed. 0 if it is left out.
  bool rejected = false;  // Whether it is left out as a bad input rather than skipped.
  std::string reason;     // Why it is left out.
};

// For an input of `length` tokens, with any that is appended.
Verdict Judge(uint32_t length, bool cutting_spoils, const PackingOptions& options);
Verdict Judge(const EncodedInput& input, const PackingOptions& options);
// The same for an input whose columns are not at hand.
Verdict Judge(const EncodedInput& input, TokenId last_id, const PackingOptions& options);

// With the template's tokens. 0 for an input that has none at all.
TokenId LastId(const EncodedInput& input);

// Cuts the kept tokens of one input after another into sequences.
class SequenceCutter {
 public:
  explicit SequenceCutter(const PackingOptions& options);

  // The length of the next sequence, of an input that has `remaining` tokens left, at least one.
  uint32_t Next(uint32_t remaining);
  // That sequence itself, when the first `done` tokens of `input` have been taken.
  Excerpt Next(const EncodedInput& input, uint64_t input_index, const Verdict& verdict,
               uint32_t done);

  // Tells that the next sequence starts a row, though the last had room.
  void EndRow() { row_.Clear(); }

 private:
  bool concatenate_;
  OpenRow row_;  // Stays empty unless rows are concatenated.
};

// An input that was left out.
struct SkippedInput {
  uint64_t index = 0;
  std::string reason;
};

}  // namespace tokenfeed
