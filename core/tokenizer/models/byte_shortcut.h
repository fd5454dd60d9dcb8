#pragma once

#include <memory>

#include "core/tokenizer/models/merge_table.h"
#include "core/tokenizer/models/model.h"

namespace tokenfeed {

// The shortcut for byte-level BPE. Merging normally starts from one token for each byte. This
// starts from a single token for a multi-byte character wherever merging would provably produce
// that token, which saves most merges outside ASCII.
//
// With `ignore_merges`, a word that is a token is that token. A merged token's text must be that of
// its parts. The arguments need not outlive the result.
std::unique_ptr<const Shortcut> MakeByteShortcut(const Vocabulary& vocabulary,
                                                 const MergeTable& merges, bool ignore_merges);

}  // namespace tokenfeed
