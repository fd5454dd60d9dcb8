#pragma once

#include <memory>

#include "core/tokenizer/models/merge_table.h"
#include "core/tokenizer/models/model.h"

namespace tokenfeed {

// The shortcut for byte-level BPE. It starts a word as its bytes, but with a whole character's
// token wherever merging would provably arrive at that, which spares most merges outside ASCII.
//
// With `ignore_merges`, a word that is a token is that token. A merged token's text must be that of
// its parts. The arguments need not outlive the result.
std::unique_ptr<const Shortcut> MakeByteShortcut(const Vocabulary& vocabulary,
                                                 const MergeTable& merges, bool ignore_merges);

}  // namespace tokenfeed
