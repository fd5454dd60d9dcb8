#include "core/tokenizer/word_encoder.h"

#include <algorithm>
#include <cstring>

#include "core/base/status.h"

namespace tokenfeed {
namespace {

using Lanes = ShortWordCache::Lanes;

void Store(Lanes lanes, void* out) { std::memcpy(out, &lanes, sizeof lanes); }

}  // namespace

void TokenSink::Append(std::span<const Piece> pieces, uint32_t start, int32_t word) const {
  std::ranges::transform(pieces, ids->Extend(pieces.size()), &Piece::id);
  if (!detailed()) return;
  std::ranges::transform(pieces, spans->Extend(pieces.size()), [&](const Piece& piece) {
    return Span{start + piece.span.start, start + piece.span.end};
  });
  words->Append(pieces.size(), word);
}

WordEncoder::WordEncoder(const SpelledModel& model, size_t cache_bytes)
    : model_(model), short_words_(cache_bytes / 2), long_words_(cache_bytes / 2) {}

absl::Status WordEncoder::Encode(std::string_view text, const WordList& words, int32_t first_word,
                                 const TokenSink& sink) {
  lookups_ += words.size();
  for (size_t done = 0; done < words.size(); done += kBlock) {
    const size_t count = std::min(kBlock, words.size() - done);
    const uint32_t* starts = &words.starts[done];
    const int32_t word = first_word + static_cast<int32_t>(done);
    Prefetch(text, starts, &words.ends[done], count);
    for (size_t i = 0; i < count; ++i) {
      i = sink.detailed() ? CopyHits<true>(starts, i, count, word, sink)
                          : CopyHits<false>(starts, i, count, word, sink);
      if (i == count) break;
      TF_RETURN_IF_ERROR(
          EncodeOther(text, words[done + i], probes_[i], word + static_cast<int32_t>(i), sink));
    }
  }
  return absl::OkStatus();
}

void WordEncoder::Prefetch(std::string_view text, const uint32_t* starts, const uint32_t* ends,
                           size_t count) {
  const ShortWordCache::Index index = short_words_.index();
  std::array<uint8_t, kBlock + 1> long_words;
  size_t long_count = 0;
  const auto prepare = [&](size_t i, const char* word) {
    const size_t size = ends[i] - starts[i];
    const ShortWordCache::Key key = ShortWordCache::KeyOf(word, size);
    const ShortWordCache::Entry* entries = index.BucketOf(key).data();
    __builtin_prefetch(entries);
    probes_[i] = {key, entries};
    long_words[long_count] = i;
    long_count += size > ShortWordCache::kMaxBytes ? 1 : 0;
  };

  // A key is read whole, so the words at the very end of the text are read from a padded copy.
  constexpr size_t kKeySize = sizeof(ShortWordCache::Key);
  size_t inner = count;
  while (inner > 0 && starts[inner - 1] + kKeySize > text.size()) --inner;
  for (size_t i = 0; i < inner; ++i) prepare(i, text.data() + starts[i]);
  if (inner < count) {
    std::array<char, 2 * kKeySize> tail{};
    text.copy(tail.data(), kKeySize, starts[inner]);
    for (size_t i = inner; i < count; ++i) prepare(i, &tail[starts[i] - starts[inner]]);
  }

  const std::span longs(long_words.data(), long_count);
  for (const size_t i : longs) {
    probes_[i].key.low = LongWordCache::HashOf(Span{starts[i], ends[i]}.In(text));
    long_words_.PrefetchSlot(probes_[i].key.low);
  }
  for (const size_t i : longs) long_words_.PrefetchRecord(probes_[i].key.low);
}

// Copies out words from `index` on until one is not in the short-word cache, and returns its index.
template <bool kDetailed>
size_t WordEncoder::CopyHits(const uint32_t* starts, size_t index, size_t count, int32_t first_word,
                             const TokenSink& sink) const {
  // Every word writes all its lanes, and the next one overwrites those that it did not need.
  constexpr size_t kRoom = kBlock * ShortWordCache::kMaxTokens;
  TokenId* ids = sink.ids->Room(kRoom);
  Span* spans = kDetailed ? sink.spans->Room(kRoom) : nullptr;
  int32_t* words = kDetailed ? sink.words->Room(kRoom) : nullptr;
  size_t tokens = 0;
  for (; index < count; ++index) {
    const Probe& probe = probes_[index];
    const ShortWordCache::Entry& entry = probe.entries[probe.entries->Mismatch(probe.key) != 0];
    if (entry.Mismatch(probe.key) != 0) break;
    const Lanes lanes = entry.lanes;
    const uint32_t found = entry.count();
    Store(lanes & kIdLimit, ids + tokens);
    if constexpr (kDetailed) {
      const Lanes from = (lanes >> ShortWordCache::kStartShift & 15) + starts[index];
      const Lanes to = (lanes >> ShortWordCache::kEndShift & 15) + starts[index];
      Store(__builtin_shufflevector(from, to, 0, 4, 1, 5), spans + tokens);
      Store(__builtin_shufflevector(from, to, 2, 6, 3, 7), spans + tokens + 2);
      Store(Lanes{} + static_cast<uint32_t>(first_word + index), words + tokens);
    }
    tokens += found;
  }
  sink.ids->SetEnd(ids + tokens);
  if constexpr (kDetailed) {
    sink.spans->SetEnd(spans + tokens);
    sink.words->SetEnd(words + tokens);
  }
  return index;
}

absl::Status WordEncoder::EncodeOther(std::string_view text, Span span, const Probe& probe,
                                      int32_t word, const TokenSink& sink) {
  const std::string_view bytes = span.In(text);
  const bool is_short = bytes.size() <= ShortWordCache::kMaxBytes;
  const uint64_t hash = is_short ? LongWordCache::HashOf(bytes) : probe.key.low;
  if (const LongWordCache::Tokens found = long_words_.Find(bytes, hash); !found.ids.empty()) {
    sink.ids->Append(found.ids);
    if (!sink.detailed()) return absl::OkStatus();
    Span* out = sink.spans->Extend(found.ids.size());
    for (size_t i = 0; i < found.ids.size(); ++i) {
      out[i] = {span.start + found.spans[2 * i], span.start + found.spans[2 * i + 1]};
    }
    sink.words->Append(found.ids.size(), word);
    return absl::OkStatus();
  }

  ++misses_;
  TF_RETURN_IF_ERROR(model_.Split(bytes, {}, scratch_, pieces_));
  if (is_short && pieces_.size() <= ShortWordCache::kMaxTokens) {
    short_words_.Insert(probe.key, pieces_);
  } else {
    long_words_.Insert(bytes, hash, pieces_);
  }
  sink.Append(pieces_, span.start, word);
  return absl::OkStatus();
}

void WordEncoder::ReleaseScratch() {
  scratch_ = {};
  pieces_ = {};
}

}  // namespace tokenfeed
