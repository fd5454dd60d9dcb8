// A data set's tokens in the cache, any of which can be read without the others.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "core/base/buffer.h"
#include "core/collation/excerpt.h"
#include "core/dataset/cache_file.h"
#include "core/dataset/epoch_spec.h"

namespace tokenfeed {

struct StoredRecord {
  static constexpr uint32_t kBad = UINT32_MAX;

  // Of its tokens, one column after another. For a bad record, of the reason.
  uint64_t position = 0;
  uint32_t first = 0;   // The tokens of the first text, or the bytes of the reason.
  uint32_t second = 0;  // Those of the second, or kBad.
  TokenId last_id = 0;  // With the template's tokens.
  uint32_t line = 0;

  bool is_bad() const { return second == kBad; }
};

// Immutable. Reading fails only as CacheFile's does.
class TokenStore {
 public:
  struct Header {
    Stored<StoredRecord> records;
    Stored<uint64_t> file_ends;  // In `records`.
  };

  // The options that a recipe's records are encoded with. Labels need no store of their own.
  static EncodeOptions OptionsFor(const Recipe& recipe);
  // Appends a record's tokens to `out`, as they are stored.
  static void Serialize(const EncodedInput& input, const Recipe& recipe, Buffer<std::byte>& out);

  // `file` was written with `recipe`, and from files that held what `files` do.
  TokenStore(CacheFile file, Recipe recipe, std::vector<DataFile> files);

  uint64_t size() const { return header_.records.size; }
  absl::StatusOr<StoredRecord> At(uint64_t index) const { return file_.At(header_.records, index); }
  absl::Status Append(uint64_t first, size_t count, Buffer<StoredRecord>& out) const {
    return file_.Append(header_.records, first, count, out);
  }

  // "file:line".
  absl::StatusOr<std::string> PlaceOf(uint64_t index) const;
  absl::StatusOr<std::string> ReasonOf(const StoredRecord& bad) const;

  // A good record as an input that has no columns yet, which is enough to cut it.
  EncodedInput Outline(const StoredRecord& record) const;
  // Appends to `columns` just the tokens of an excerpt of that outline, and points it at them.
  absl::Status Load(const StoredRecord& record, const std::shared_ptr<TokenColumns>& columns,
                    Excerpt& excerpt) const;

 private:
  absl::Status LoadRun(const StoredRecord& record, Span tokens, TokenColumns& columns) const;

  CacheFile file_;
  Header header_;
  Recipe recipe_;
  std::vector<DataFile> files_;
};

}  // namespace tokenfeed
