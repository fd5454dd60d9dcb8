// The core's batches as the API's messages. Each function writes one message as `field`, and gives
// the tensors' data away.

#pragma once

#include <vector>

#include "core/collation/collator.h"
#include "core/packing/packer.h"
#include "server/messages/message_writer.h"

namespace tokenfeed::server {

// An EncodedBatch.
void Write(int field, CollatedBatch& batch, MessageWriter& out);
void Write(int field, PackedBatch& batch, MessageWriter& out);
void Write(int field, const PackingStats& stats, MessageWriter& out);
void Write(int field, const SkippedInput& skipped, MessageWriter& out);
// One for each.
void Write(int field, const std::vector<SkippedInput>& skipped, MessageWriter& out);

}  // namespace tokenfeed::server
