// A shard is the file of the cache that holds the tokens of one piece of a data file.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/status.h"

#include "core/base/buffer.h"
#include "core/cache/cache_file.h"
#include "core/collation/excerpt.h"
#include "core/collation/outline.h"
#include "core/dataset/recipe.h"
#include "core/records/piece_reader.h"
#include "core/storage/storage.h"

namespace tokenfeed {

// The index entry for one input in a shard. A record has one for each of its columns. What concerns
// the whole record (its place, its note, kBad and kHeldOut) is read from the first.
struct StoredInput {
  enum Flag : uint32_t {
    kBad = 1,
    kHeldOut = 2,
    kFirstPartExcluded = 4,
    kLastPartExcluded = 8,
    kAnyPartExcluded = 16,
  };

  // Where the input's data starts in the shard: first the note, then the ids, then each other
  // TokenColumns column that is stored.
  uint64_t position = 0;
  uint64_t place_position = 0;
  uint32_t line = 0;
  // The note is the record's extras as JSON or, for a bad record, the reason.
  uint32_t note_bytes = 0;
  uint32_t first = 0;  // The tokens of each text.
  uint32_t second = 0;
  TokenId last_id = 0;
  Span labelled;
  uint32_t flags = 0;

  bool is(Flag flag) const { return (flags & flag) != 0; }
  RecordPlace place() const { return {place_position, line}; }
};

// The SHA-256 of RecordBlock::raw.
using BlockDigest = std::array<char, 64>;

// Counts and hashes of what a piece holds, which do not depend on the tokenizer. They show whether
// a shard still matches its file. The sums do not depend on how the piece was cut into blocks.
struct PieceContent {
  uint64_t records = 0;
  uint64_t lines = 0;
  uint64_t values_sum = 0;  // The sum of a hash of each record's values and place.
  uint64_t blocks_hash = 0;
  uint32_t has_lines = 0;
  uint32_t used_nesting = 0;

  // `digest` is null unless blocks are hashed.
  static PieceContent Of(const RecordBlock& block, const BlockDigest* digest);
  void Append(const PieceContent& next);

  friend bool operator==(const PieceContent&, const PieceContent&) = default;
};

struct ShardHeader {
  // The stamp of the data file that was read. It is zero if that file was so new that a later
  // change might not have altered its stamp.
  FileStamp stamp;
  PieceContent content;
  Stored<StoredInput> inputs;
  Stored<BlockDigest> blocks;
  uint64_t ids_sum = 0;  // The sum of a hash of each good record's ids and place.
};

// How a recipe's inputs lie in a shard. Immutable.
class InputCodec {
 public:
  explicit InputCodec(const Recipe& recipe);

  // Appends the tokens to `out`, and notes in `stored` all that OutlineOf needs.
  void Write(const EncodedInput& input, StoredInput& stored, Buffer<std::byte>& out) const;

  // The outline of a good record's input for column `part`. Its `columns` are null until Load.
  Outline OutlineOf(const StoredInput& stored, size_t part) const;

  // Reads just the tokens of `excerpt`, which was cut from OutlineOf(stored), appends them to
  // `columns`, and points the excerpt at them.
  absl::Status Load(const CacheFile& shard, const StoredInput& stored,
                    const std::shared_ptr<TokenColumns>& columns, Excerpt& excerpt) const;

  // Codecs that differ in this cannot load into the same columns.
  bool has_loss_mask() const { return options_.loss_mask; }

 private:
  absl::Status LoadRun(const CacheFile& shard, const StoredInput& stored, Span tokens,
                       TokenColumns& columns) const;

  EncodeOptions options_;
  bool has_narrow_ids_;
  std::vector<EncodedInput> blanks_;  // For each column, what all its inputs have in common.
};

}  // namespace tokenfeed
