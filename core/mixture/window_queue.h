#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>

#include "absl/status/statusor.h"

#include "core/mixture/source_window.h"

namespace tokenfeed {

// Gives the window once it is loaded, and null until then. The load may stop when this is
// destroyed. It is told whether a worker is waiting.
using PendingWindow = std::function<absl::StatusOr<std::shared_ptr<const SourceWindow>>(bool)>;

// Starts to load a window, or joins whoever has.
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
  // It wants the next window while less than half a window, or than `step_rows`, follows the
  // present.
  Outlook Look(uint64_t step_rows);

  void LoadAnother();

 private:
  struct Slot {
    WindowId id;
    PendingWindow pending;  // It is kept, as other calls can join it for as long as it is.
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
  // All of a source so small that a step may take many passes, which are not worth a load each.
  std::shared_ptr<const TokenStore> whole_;
};

}  // namespace tokenfeed
