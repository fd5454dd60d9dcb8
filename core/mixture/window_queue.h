#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>

#include "absl/status/statusor.h"

#include "core/mixture/source_window.h"

namespace tokenfeed {

// Polls a load: returns the window once it is loaded, and null until then. The argument tells
// whether the run is waiting for the window now, rather than loading it ahead. Destroying the
// function may stop the load.
using PendingWindow = std::function<absl::StatusOr<std::shared_ptr<const SourceWindow>>(bool)>;

// Starts to load a window, or shares a load of it that another call has started.
using StartWindow = std::function<PendingWindow(const std::shared_ptr<const Source>&, WindowId)>;

// A source's present window, and those after it that are loaded ahead. Not thread-safe.
class WindowQueue {
 public:
  // `start` must outlive the queue. `passes` is as in SourceSpec.
  WindowQueue(std::shared_ptr<const Source> source, WindowId present, uint32_t passes,
              const StartWindow& start)
      : source_(std::move(source)), start_(&start), next_(present), passes_(passes) {}

  // The present window, or null while it is being loaded.
  absl::StatusOr<std::shared_ptr<const SourceWindow>> Present();
  void Pop();

  struct Outlook {
    absl::Status error;  // Of the present window.
    bool is_loading = false;
    bool wants_more = false;
    uint64_t rows = 0;  // In the loaded windows, with those that were taken already.
  };
  // Polls the loads. `wants_more` is set if none is loading or has failed, another window may be
  // queued, and the windows after the present one hold fewer rows than `step_rows` or than half of
  // the present one.
  Outlook Look(uint64_t step_rows);

  void LoadAnother();

 private:
  struct Slot {
    WindowId id;
    // Kept after the load has ended, since other calls can share the window only while it is kept.
    PendingWindow pending;
    absl::StatusOr<std::shared_ptr<const SourceWindow>> window = nullptr;
    bool is_awaited = false;

    bool is_loading() const { return window.ok() && *window == nullptr; }
    void Poll() {
      if (is_loading()) window = pending(is_awaited);
    }
  };

  std::shared_ptr<const Source> source_;
  const StartWindow* start_;
  WindowId next_;  // The first that has no slot.
  uint32_t passes_;
  std::deque<Slot> slots_;
  // The tokens of the whole source, if it is so small that one step may take many passes over it.
  // Later passes are then arranged from these directly, without a load for each.
  std::shared_ptr<const TokenStore> whole_;
};

}  // namespace tokenfeed
