// The tokens of some pieces of a data set, any of which can be read without the others.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

#include "core/dataset/listing.h"
#include "core/dataset/shard.h"

namespace tokenfeed {

struct PieceShard {
  FilePiece piece;
  std::shared_ptr<const CacheFile> shard;

  ShardHeader header() const { return shard->header<ShardHeader>(); }
};

// The number of lines in the file of `pieces.back()` before that piece. Returns -1 unless all the
// file's earlier pieces directly precede it in `pieces`, with their shards.
int64_t LinesBefore(std::span<const PieceShard> pieces);

struct StoredRecord {
  size_t piece = 0;
  std::span<const StoredInput> inputs;  // One for each column.

  bool is(StoredInput::Flag flag) const { return inputs[0].is(flag); }
};

struct RecordOrigin {
  std::string_view path;  // It lasts as long as the store.
  uint64_t position = 0;  // As RecordPlace::position.
};

// Reads the records of a list of shards, numbered from 0 across all of them. Immutable. Reading
// fails only as CacheFile's does.
class TokenStore {
 public:
  // The shards were made with `recipe`, from pieces of `listing` that are in its order.
  TokenStore(const Recipe& recipe, std::shared_ptr<const Listing> listing,
             std::vector<PieceShard> pieces);

  std::span<const PieceShard> pieces() const { return pieces_; }
  const InputCodec& codec() const { return codec_; }
  bool has_extras() const { return has_extras_; }
  uint64_t size() const { return record_ends_.empty() ? 0 : record_ends_.back(); }
  bool is_damaged() const;
  // Reads every shard whole, so that all that are damaged are known to be.
  void FindDamage() const;

  // Reads record `index` into `room`. The result is valid until `room` changes.
  absl::StatusOr<StoredRecord> At(uint64_t index, Buffer<StoredInput>& room) const;
  // In order, up to the first error.
  absl::Status ForEach(absl::FunctionRef<absl::Status(const StoredRecord&)> visit) const;

  RecordOrigin OriginOf(const StoredRecord& record) const {
    return {pieces_[record.piece].piece.file->path, record.inputs[0].place_position};
  }
  // Such as "a.jsonl:7".
  std::string PlaceOf(const StoredRecord& record) const;
  // The record's extras as JSON or, for a bad record, the reason that it is bad.
  absl::StatusOr<std::string> NoteOf(const StoredRecord& record) const;

 private:
  InputCodec codec_;
  size_t parts_;
  bool has_extras_;
  std::shared_ptr<const Listing> listing_;
  std::vector<PieceShard> pieces_;
  Buffer<uint64_t> record_ends_;  // For each piece.
};

}  // namespace tokenfeed
