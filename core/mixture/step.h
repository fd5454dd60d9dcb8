// One step of a mixture's run, and each rank's part of it.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "core/mixture/source_window.h"

namespace tokenfeed {

struct Origin {
  std::string source;
  std::string file;  // Valid UTF-8.
  uint64_t position = 0;
  uint32_t pass = 0;
};

struct SkippedRecord {
  Origin origin;
  std::string reason;
};

// The consecutive rows that a step takes from one window, which may be none.
struct Leg {
  std::shared_ptr<const Source> source;
  uint32_t pass = 0;
  std::shared_ptr<const SourceWindow> window;
  Span rows;

  // The range of the window's skipped records that are reported with these rows. They are spread
  // evenly over the window's rows, so that no one batch is delayed by reporting them all.
  Span skipped() const;
  // Fails only as the window's store does.
  absl::StatusOr<SkippedRecord> Skipped(uint32_t number) const;
};

struct StepRow {
  uint32_t leg = 0;
  uint32_t row = 0;  // In its window.
};

struct MixedRows {
  RecordRows rows;  // Their input indices point into `origins`.
  std::vector<Origin> origins;
};

struct Step {
  uint64_t index = 0;
  std::vector<Leg> legs;
  Buffer<StepRow> rows;  // Fewer than asked for only at the run's end.

  // The rows that `rank` gets, which at the last step may be none. They are consecutive rows of the
  // step, unless `balance` asks to even out the ranks' costs (see Balance).
  Buffer<StepRow> Deal(uint32_t rank, uint32_t batch_size, bool balance) const;

  Extent ExtentOf(std::span<const StepRow> hand) const;
  // Fails only with DATA_LOSS, after which the damaged windows must be loaded again.
  absl::StatusOr<MixedRows> Read(std::span<const StepRow> hand, const BatchOptions& batching,
                                 bool with_extras) const;
};

}  // namespace tokenfeed
