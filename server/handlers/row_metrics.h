// Counting what became of tokens as they were laid out.

#pragma once

#include <span>

#include "core/collation/collator.h"
#include "core/packing/packer.h"
#include "server/runtime/metrics.h"

namespace tokenfeed::server {

// The tokens that the windows leave out, or else the windows that hold them.
void CountWindows(const WindowPlan& plan, const Collator& collator,
                  const TokenizerMetrics& metrics);
void CountWindows(std::span<const Excerpt> windows, const Collator& collator,
                  const TokenizerMetrics& metrics);

// A batch's positions, and its padding.
void CountPadding(const Extent& extent, const Collator& collator, const TokenizerMetrics& metrics);
void CountPadding(const Extent& extent, const Packer& packer, const TokenizerMetrics& metrics);

}  // namespace tokenfeed::server
