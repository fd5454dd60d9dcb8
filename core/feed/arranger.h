#pragma once

#include <memory>

#include "core/feed/backlog.h"
#include "core/feed/layout.h"

namespace tokenfeed {

// Decides how the excerpts that wait in a stream's Backlog become rows.
class Arranger {
 public:
  virtual ~Arranger() = default;

  // Adds an excerpt to the backlog, and finishes any row that would gain nothing by waiting.
  virtual void Place(HeldExcerpt held, Backlog& backlog) = 0;

  // Makes finished rows of at least half of the waiting excerpts, or of all of them if `flush`.
  virtual void Finish(Backlog& backlog, bool flush) = 0;
};

// One window to a row, in input order or grouped by length.
std::unique_ptr<Arranger> MakeWindowArranger(bool group_by_length);

// Packed rows. The emptiest are carried over, to be packed again with later inputs.
std::unique_ptr<Arranger> MakePackArranger(const PackingOptions& options, InputCutter& cutter);

}  // namespace tokenfeed
