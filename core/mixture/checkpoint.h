// Where a mixture's run stands, and the bytes that users store for it.

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

#include "core/mixture/mixture_spec.h"
#include "core/mixture/source.h"

namespace tokenfeed {

// One source's part of a saved checkpoint.
struct SourceState {
  // The settings that decide the source's rows, which must be the same on resuming. The first three
  // are digests.
  uint64_t files = 0;
  uint64_t columns = 0;
  uint64_t options = 0;
  uint64_t window_bytes = 0;
  uint64_t windows = 0;  // In a pass.

  // Its next row.
  uint64_t pass = 0;
  uint64_t window = 0;
  uint64_t row = 0;
  // These two are 0 until a row of the window has been taken.
  uint64_t window_rows = 0;
  uint64_t window_digest = 0;

  uint64_t rows = 0;   // The rows that it has given, over all passes.
  int64_t credit = 0;  // See Interleaver.

  WindowId id() const { return {static_cast<uint32_t>(pass), window}; }
  // The passes done, and about how much of the next.
  double passes() const;

  friend bool operator==(const SourceState&, const SourceState&) = default;
};

struct MixtureState {
  uint64_t steps = 0;
  // Digests.
  uint64_t tokenizer = 0;
  uint64_t layout = 0;
  uint64_t seed = 0;
  // By name. A source that a later request leaves out keeps its state, so that it can resume if it
  // is added again.
  std::map<std::string, SourceState, std::less<>> sources;

  // INVALID_ARGUMENT if `bytes` are damaged, and FAILED_PRECONDITION if a later release wrote them.
  static absl::StatusOr<MixtureState> Parse(std::string_view bytes);
  std::string Serialize() const;

  // Resume and Adopt fail with FAILED_PRECONDITION, saying what differs, if `spec` would give other
  // rows than the run that saved the state did.

  // Parses a checkpoint, or starts a run if it is empty. It checks all but the sources.
  static absl::StatusOr<MixtureState> Resume(std::string_view checkpoint, const MixtureSpec& spec);
  // Checks the sources, and adds those that are new.
  absl::Status Adopt(const MixtureSpec& spec, const Sources& listed);

  friend bool operator==(const MixtureState&, const MixtureState&) = default;
};

}  // namespace tokenfeed
