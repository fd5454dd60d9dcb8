// Making a shard: its chunks are tokenized on any thread, and then put together in order.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "core/cache/cache_draft.h"
#include "core/dataset/record_encoder.h"
#include "core/dataset/shard.h"

namespace tokenfeed {

struct BadRecord {
  RecordPlace place;
  absl::Status fault;
};

// What a chunk adds to its shard. Its lines are counted from the chunk's start.
struct ShardChunk {
  // Only the content and any digest, which is enough to tell whether a shard is still right.
  static ShardChunk Survey(const Chunk& chunk, bool hash_blocks);

  PieceContent content;
  std::optional<BlockDigest> block;
  Buffer<StoredInput> inputs;
  uint64_t ids_sum = 0;
  std::optional<BadRecord> first_bad;
};

// One for each thread.
class ChunkTokenizer {
 public:
  // The arguments must outlive it.
  ChunkTokenizer(const Recipe& recipe, const RecordFields& fields, const Encoders& encoders)
      : encoder_(recipe, fields, encoders), codec_(recipe), parts_(fields.parts().size()) {}

  // Writes the tokens to `draft`, and completes `out`. Fails as RecordEncoder does.
  absl::Status Tokenize(const Records& records, CacheDraft& draft, ShardChunk& out);

 private:
  void Store(RecordPlace place, const EncodedRecord& record, ShardChunk& out);

  RecordEncoder encoder_;
  InputCodec codec_;
  size_t parts_;
  Buffer<std::byte> bytes_;
};

class ShardWriter {
 public:
  // `folder` must outlive the writer.
  explicit ShardWriter(CacheFolder& folder) : draft_(folder) {}

  CacheDraft& draft() { return draft_; }
  const PieceContent& content() const { return header_.content; }

  // Takes the next chunk, and passes no checkpoint. Not thread-safe.
  void Add(ShardChunk chunk);

  std::shared_ptr<const CacheFile> Commit(const std::string& name, const FileStamp& stamp);

 private:
  CacheDraft draft_;
  ShardHeader header_;
  // Tokens lie in the order in which threads finished them, and these put them back in the piece's.
  std::vector<Buffer<StoredInput>> inputs_;
  std::vector<BlockDigest> blocks_;
};

}  // namespace tokenfeed
