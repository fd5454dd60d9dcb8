// Making a shard: its blocks are tokenized on any thread, and then put together in order.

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

// What a block adds to its shard. Its lines are counted from the block's start.
struct ShardBlock {
  // Fills in only `content` and `digest`, without tokenizing. That is enough to tell whether a
  // shard still matches its file.
  static ShardBlock Survey(const RecordBlock& block, bool hash_blocks);

  PieceContent content;
  std::optional<BlockDigest> digest;
  Buffer<StoredInput> inputs;
  uint64_t ids_sum = 0;
  std::optional<BadRecord> first_bad;
};

// Tokenizes blocks of records into the draft of a shard. Not thread-safe: each thread has its own.
class BlockTokenizer {
 public:
  // The arguments must outlive it.
  BlockTokenizer(const Recipe& recipe, const RecordFields& fields, const Encoders& encoders)
      : encoder_(recipe, fields, encoders), codec_(recipe), parts_(fields.parts().size()) {}

  // Writes the tokens to `draft`, and completes `out`. Fails as RecordEncoder does.
  absl::Status Tokenize(const Records& records, CacheDraft& draft, ShardBlock& out);

 private:
  void Store(RecordPlace place, const EncodedRecord& record, ShardBlock& out);

  RecordEncoder encoder_;
  InputCodec codec_;
  size_t parts_;
  Buffer<std::byte> bytes_;
};

// Collects the tokenized blocks of one piece, in order, and commits them as its shard.
class ShardWriter {
 public:
  // `folder` must outlive the writer.
  explicit ShardWriter(CacheFolder& folder) : draft_(folder) {}

  CacheDraft& draft() { return draft_; }
  const PieceContent& content() const { return header_.content; }

  // Takes the next block, and passes no checkpoint. Not thread-safe.
  void Add(ShardBlock block);

  std::shared_ptr<const CacheFile> Commit(const std::string& name, const FileStamp& stamp);

 private:
  CacheDraft draft_;
  ShardHeader header_;
  // Each block's index entries, in the piece's order. The tokens that they point to lie in the file
  // in whatever order the threads finished them.
  std::vector<Buffer<StoredInput>> inputs_;
  std::vector<BlockDigest> blocks_;
};

}  // namespace tokenfeed
