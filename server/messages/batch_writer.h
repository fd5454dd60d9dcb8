// Writes the core's batches as the API's messages. Each function writes one message as the field
// numbered `field`. The tensors' data is moved into the payload, and so is gone from the batch.

#pragma once

#include <vector>

#include "core/collation/collator.h"
#include "core/packing/packer.h"
#include "server/messages/message_writer.h"

namespace tokenfeed::server {

// A CollatedBatch is written as the API's EncodedBatch.
void Write(int field, CollatedBatch& batch, MessageWriter& out);
void Write(int field, PackedBatch& batch, MessageWriter& out);
void Write(int field, const PackingStats& stats, MessageWriter& out);
void Write(int field, const SkippedInput& skipped, MessageWriter& out);
// Writes a repeated field, with one SkippedInput for each element.
void Write(int field, const std::vector<SkippedInput>& skipped, MessageWriter& out);

}  // namespace tokenfeed::server
