#pragma once

#include <cstddef>
#include <span>

#include "core/tokenizer/models/merge_table.h"
#include "core/tokenizer/models/model.h"

namespace tokenfeed {

// Merges neighbours among `pieces` until none merge, the lowest rank first and of equal ranks the
// leftmost, in n log n time. Moves the results to the front and returns their number.
size_t MergePieces(const MergeTable& table, std::span<Piece> pieces, ModelScratch& scratch);

}  // namespace tokenfeed
