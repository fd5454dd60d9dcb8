// A decoder is a chain of steps, each of which takes a list of tokens and gives another. The list
// may arrive in parts, so a step holds back what it cannot decide yet. Once a step has joined the
// tokens, the later ones see a single token, and each part of the list is the next part of that
// token.

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

#include "core/base/pacing.h"
#include "core/base/string_list.h"
#include "core/tokenizer/spec.h"

namespace tokenfeed {

// What a step remembers of one sequence.
struct StepState {
  std::string held;
  uint64_t count = 0;
  bool started = false;

  void Hold(char byte) {
    if (held.size() < held.capacity()) {
      held.push_back(byte);
    } else {
      PacedAppend(held, {&byte, 1});
    }
  }
};

// Immutable and thread-safe.
class DecodeStep {
 public:
  virtual ~DecodeStep() = default;

  // Appends to `out`, which is empty. `last` tells that no part will follow.
  virtual absl::Status Run(const StringList& in, bool last, StepState& state,
                           StringList& out) const = 0;
};

// Changes a token in place, knowing only whether it is the first.
using TokenMap = std::function<absl::Status(bool first, std::string& token)>;

// Steps on tokens. With `may_cut`, a step may emit one token in several parts, so that a stream
// gets its text sooner. That is correct only if the step is the last, or the next one just joins
// the tokens.

std::unique_ptr<const DecodeStep> MapStep(TokenMap map);
std::unique_ptr<const DecodeStep> ByteFallbackStep(bool may_cut);
std::unique_ptr<const DecodeStep> SuffixStep(std::string suffix, bool may_cut);
std::unique_ptr<const DecodeStep> DropRepeatsStep();
std::unique_ptr<const DecodeStep> DropEmptyStep();
// This step also joins the tokens, so it emits a single one.
std::unique_ptr<const DecodeStep> SentencePieceStep(const decoder_spec::SentencePiece& spec);

// Steps on the joined text.

// Takes any bytes, and gives U+FFFD for those that are not UTF-8.
std::unique_ptr<const DecodeStep> RepairUtf8Step();
std::unique_ptr<const DecodeStep> StripTextStep(std::string content, uint64_t start, uint64_t stop);
// `pattern` is not empty.
std::unique_ptr<const DecodeStep> ReplaceTextStep(std::string pattern, std::string content);
// Holds the text back until its last part, and then runs `step` with the whole text as one token.
std::unique_ptr<const DecodeStep> WholeTextStep(std::unique_ptr<const DecodeStep> step);

// Replaces each `pattern` in `text`. An empty one is found before and after every character.
void ReplaceAll(std::string_view pattern, std::string_view content, std::string& text);

}  // namespace tokenfeed
