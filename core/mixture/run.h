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
  // `state.Adopt(spec, listed)` must have succeeded. `step_rows` is the rows in a step, over all
  // ranks.
  MixtureRun(const MixtureSpec& spec, const Sources& listed, MixtureState state, uint64_t step_rows,
             StartWindow start);
  MixtureRun(const MixtureRun&) = delete;
  MixtureRun& operator=(const MixtureRun&) = delete;

  // The next step, or nothing while a window that it needs is being loaded. Once the run has ended,
  // steps have no rows. It fails as a window's load does, with FAILED_PRECONDITION if a window is
  // not the one that the state counts rows of, and with INVALID_ARGUMENT for a source that gives no
  // rows.
  absl::StatusOr<std::optional<Step>> Next();

  // Starts to load the window that will be needed soonest, unless one is being loaded. If a source
  // has given no row yet and its window has failed with INVALID_ARGUMENT, this fails at once, since
  // a source of low weight might otherwise not be reached for days.
  absl::Status LoadAhead();

  // The state is consistent only between steps, not while Next has returned nothing for a step that
  // it has begun.
  const MixtureState& state() const { return state_; }

 private:
  struct Cursor {
    std::shared_ptr<const Source> source;
    SourceState* state;
    uint32_t passes;
    std::optional<WindowQueue> queue;  // Until the source ends.
    // The index in `step_.legs` of the present window's leg, if the step has one yet.
    std::optional<uint32_t> leg;
    uint64_t empty_windows = 0;  // Since the last row.
    uint64_t bad_windows = 0;    // Those of them that had records to skip.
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
