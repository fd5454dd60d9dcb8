#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"

#include "core/mixture/checkpoint.h"
#include "core/mixture/interleaver.h"
#include "core/mixture/step.h"
#include "core/mixture/window_queue.h"

namespace tokenfeed {

// Walks a mixture's one list of rows, a step at a time, and never waits: windows are loaded
// elsewhere. Not thread-safe, and fit only to be destroyed once it has failed or thrown.
class MixtureRun {
 public:
  // `state` has adopted `spec` and its `listed` sources.
  MixtureRun(const MixtureSpec& spec, const Sources& listed, MixtureState state, uint64_t step_rows,
             StartWindow start);
  MixtureRun(const MixtureRun&) = delete;
  MixtureRun& operator=(const MixtureRun&) = delete;

  // The next step, or nothing while a window that it needs is being loaded. Once the run has ended,
  // steps have no rows. It fails as a window's load does, with FAILED_PRECONDITION if a window is
  // not the one that the state counts rows of, and with INVALID_ARGUMENT for a source that gives no
  // rows.
  absl::StatusOr<std::optional<Step>> Next();

  // Starts to load the window that will be needed soonest, unless one is being loaded. It fails for
  // a source that has given no row yet and cannot be read, as a rare one might not be needed for
  // days.
  absl::Status LoadAhead();

  // It is whole between two steps.
  const MixtureState& state() const { return state_; }

 private:
  struct Cursor {
    std::shared_ptr<const Source> source;
    SourceState* state;
    uint32_t passes;
    std::optional<WindowQueue> queue;  // Until the source ends.
    std::optional<uint32_t> leg;  // In the step that is being made, if it has the present window.
    uint64_t empty_windows = 0;   // Since the last row.
    uint64_t bad_windows = 0;     // Those of them that had records to skip.
  };

  absl::StatusOr<bool> OpenLeg(Cursor& cursor);
  absl::Status CheckEmpty(Cursor& cursor, const Leg& leg);
  void TakeRow(size_t member);
  void LeaveWindow(size_t member);

  const uint64_t step_rows_;
  const StartWindow start_;
  MixtureState state_;
  std::vector<Cursor> cursors_;
  Interleaver interleaver_;  // Its sources are positions in `cursors_`.
  Step step_;
};

}  // namespace tokenfeed
