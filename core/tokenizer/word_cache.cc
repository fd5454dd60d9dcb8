#include "core/tokenizer/word_cache.h"

#include <algorithm>
#include <bit>

#include "absl/hash/hash.h"

namespace tokenfeed {

ShortWordCache::ShortWordCache(size_t bytes)
    : memory_(std::bit_floor(std::max(bytes, 2 * sizeof(Bucket)))) {
  const std::span<Bucket> buckets = memory_.As<Bucket>();
  index_.buckets_ = buckets.data();
  index_.shift_ = 64 - std::countr_zero(buckets.size());
}

void ShortWordCache::Insert(Key key, std::span<const Piece> pieces) {
  Entry entry{key, {}};
  for (size_t i = 0; i < pieces.size(); ++i) {
    const auto [id, span] = pieces[i];
    entry.lanes[i] = id | span.start << kStartShift | span.end << kEndShift;
  }
  entry.lanes[0] |= pieces.size() << kCountShift;

  // Words that are one token are the common ones, and finite in number. Rare words, however many,
  // do not push one out of first place.
  Bucket& bucket = index_.BucketOf(key);
  if (bucket[0].count() == 1 && entry.count() != 1) {
    bucket[1] = entry;
  } else {
    bucket = {entry, bucket[0]};
  }
}

void ShortWordCache::CopyFrom(const ShortWordCache& other) {
  std::ranges::copy(other.memory_.As<Bucket>(), index_.buckets_);
}

LongWordCache::LongWordCache(size_t bytes)
    : memory_(std::clamp(bytes, size_t{4} << 10, sizeof(uint32_t) << (32 - kTagBits))) {
  const std::span<uint32_t> all = memory_.As<uint32_t>();
  slots_ = all.first(all.size() / 6);
  log_ = all.subspan(slots_.size());
  std::ranges::fill(all, 0);  // Takes the page faults now, rather than during requests.
}

uint64_t LongWordCache::HashOf(std::string_view word) {
  return absl::Hash<absl::string_view>()({word.data(), word.size()});
}

void LongWordCache::Find(std::string_view word, uint64_t hash, Buffer<Piece>& pieces) const {
  const uint32_t* record = RecordOf(hash);
  const size_t count = record[0] >> 8;
  const auto* bytes = reinterpret_cast<const uint8_t*>(record + 1 + count);
  if ((record[0] & 0xFF) != word.size() || std::memcmp(bytes, word.data(), word.size()) != 0)
    return;
  const uint8_t* spans = bytes + word.size();
  Piece* out = pieces.Extend(count);
  for (size_t i = 0; i < count; ++i) out[i] = {record[1 + i], {spans[2 * i], spans[2 * i + 1]}};
}

void LongWordCache::Insert(std::string_view word, uint64_t hash, std::span<const Piece> pieces) {
  if (word.size() > kMaxBytes || pieces.size() > kMaxBytes) return;
  const size_t size = 1 + pieces.size() + (word.size() + 2 * pieces.size() + 3) / 4;
  if (log_size_ + size > log_.size()) {
    std::ranges::fill(slots_, 0);
    log_size_ = 1;
  }
  SlotOf(hash) = log_size_ << kTagBits | static_cast<uint8_t>(hash);
  uint32_t* out = &log_[log_size_];
  log_size_ += size;
  *out++ = pieces.size() << 8 | word.size();
  for (const Piece& piece : pieces) *out++ = piece.id;
  uint8_t* bytes = std::ranges::copy(word, reinterpret_cast<uint8_t*>(out)).out;
  for (const Piece& piece : pieces) {
    *bytes++ = piece.span.start;
    *bytes++ = piece.span.end;
  }
}

}  // namespace tokenfeed
