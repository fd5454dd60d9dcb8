#include "core/tokenizer/word_encoder.h"

#include <algorithm>
#include <chrono>
#include <cstring>

#include "core/base/pacing.h"
#include "core/base/status.h"

namespace tokenfeed {
namespace {

using Key = ShortWordCache::Key;
using Lanes = ShortWordCache::Lanes;

void Store(Lanes lanes, void* out) { std::memcpy(out, &lanes, sizeof lanes); }

// A new epoch makes every reader repeat the block that it is in, so however many threads there
// are, one begins at most each millisecond. The clock decides only which cache a word is in.
uint64_t CurrentEpoch() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

}  // namespace

absl::Status WordEncoder::Encode(std::string_view text, const WordQueue& queue,
                                 const TokenSink& sink) {
  const size_t size = queue.words.size();
  lookups_ += size - queue.known.size();
  gap_count_ = next_known_ = 0;
  const WordQueue::Known* known = queue.known.begin();
  Prepare(text, queue.words, 0);
  for (const Probe& probe : std::span(ProbesAt(0), std::min(kBlock, size))) {
    __builtin_prefetch(probe.bucket);
  }
  for (size_t first = 0; first < size; first += kBlock) {
    Checkpoint();
    const size_t count = std::min(kBlock, size - first);
    if (first + count < size) Prepare(text, queue.words, first + count);
    // An added token's text may be cached as something else, so it is made to miss.
    for (; known != queue.known.end() && known->index < first + count; ++known) {
      ProbesAt(first)[known->index - first].key = ShortWordCache::kAbsentKey;
    }
    if (sink.detailed()) {
      CopyHits<true>(queue, first, count, sink);
    } else {
      CopyHits<false>(queue, first, count, sink);
    }
    if (gap_count_ > 0 && (first + count == size || GapsAreDue(sink))) {
      LookUpGaps(text, queue);
      TF_RETURN_IF_ERROR(SplitMisses(text, queue));
      FillGaps(queue, sink);
    }
  }
  return absl::OkStatus();
}

// Makes the probes of the block that starts at word `first`.
void WordEncoder::Prepare(std::string_view text, const WordList& words, size_t first) {
  const size_t count = std::min(kBlock, words.size() - first);
  Probe* probes = ProbesAt(first);
  const ShortWordCache::Index index = caches_->short_words.index();
  const uint32_t* starts = words.starts.data() + first;
  const uint32_t* ends = words.ends.data() + first;
  const auto prepare = [&](size_t i, Key key) { probes[i] = {key, &index.BucketOf(key)}; };
  size_t inner = count;
  while (inner > 0 && starts[inner - 1] + sizeof(Key) > text.size()) --inner;
  for (size_t i = 0; i < inner; ++i) {
    prepare(i, ShortWordCache::KeyOfPadded(text.data() + starts[i], ends[i] - starts[i]));
  }
  for (size_t i = inner; i < count; ++i) {
    prepare(i, ShortWordCache::KeyOf(Span{starts[i], ends[i]}.In(text)));
  }
}

// No branch here depends on the text. Every word writes all its lanes and a gap, and the next word
// overwrites what was not needed. The next block is prefetched meanwhile: in a loop of their own,
// prefetches would queue up while the CPU had nothing else to do.
template <bool kDetailed>
void WordEncoder::CopyHits(const WordQueue& queue, size_t first, size_t count,
                           const TokenSink& sink) {
  constexpr size_t kRoom = kBlock * ShortWordCache::kMaxTokens;
  const size_t before = sink.ids->size();
  TokenId* ids = sink.ids->Room(kRoom);
  Span* spans = kDetailed ? sink.spans->Room(kRoom) : nullptr;
  int32_t* words = kDetailed ? sink.words->Room(kRoom) : nullptr;
  const uint32_t* starts = queue.words.starts.data();
  const int32_t* numbers = queue.numbers.data();
  const Probe* probes = ProbesAt(first);
  const Probe* next_probes = ProbesAt(first + kBlock);
  const ShortWordCache& cache = caches_->short_words;
  uint64_t epoch = 0;
  size_t tokens = 0;
  Gap* gap = nullptr;
  do {
    epoch = cache.epoch();
    tokens = 0;
    gap = &gaps_[gap_count_];
#pragma GCC unroll 2
    for (size_t i = 0; i < count; ++i) {
      __builtin_prefetch(next_probes[i].bucket);
      const auto [missed, found, lanes] = ShortWordCache::Find(*probes[i].bucket, probes[i].key);
      const size_t word = first + i;
      Store(lanes & kIdLimit, ids + tokens);
      if constexpr (kDetailed) {
        const Lanes from = (lanes >> ShortWordCache::kStartShift & 15) + starts[word];
        const Lanes to = (lanes >> ShortWordCache::kEndShift & 15) + starts[word];
        Store(__builtin_shufflevector(from, to, 0, 4, 1, 5), spans + tokens);
        Store(__builtin_shufflevector(from, to, 2, 6, 3, 7), spans + tokens + 2);
        Store(Lanes{} + static_cast<uint32_t>(numbers[word]), words + tokens);
      }
      gap->word = word;
      gap->position = before + tokens;
      gap += missed;
      tokens += found & (missed - 1);
    }
  } while (!cache.IsStillIn(epoch));
  gap_count_ = gap - gaps_.data();
  sink.ids->SetEnd(ids + tokens);
  if constexpr (kDetailed) {
    sink.spans->SetEnd(spans + tokens);
    sink.words->SetEnd(words + tokens);
  }
}

bool WordEncoder::GapsAreDue(const TokenSink& sink) const {
  return gap_count_ >= kMinGaps || sink.ids->size() - gaps_[0].position > kMaxTokensAfterGap;
}

// Finds the fillings of added tokens and of words in the long-word cache.
void WordEncoder::LookUpGaps(std::string_view text, const WordQueue& queue) {
  const auto word_at = [&](size_t gap) { return queue.words[gaps_[gap].word].In(text); };
  for (size_t i = 0; i < gap_count_; ++i) {
    // No longer word is cached, and hashing the whole of a huge one would take long.
    fillings_[i].hash = LongWordCache::HashOf(word_at(i).substr(0, LongWordCache::kMaxBytes));
    caches_->long_words.PrefetchSlot(fillings_[i].hash);
  }
  for (size_t i = 0; i < gap_count_; ++i) caches_->long_words.PrefetchRecord(fillings_[i].hash);
  bool has_promoted = false;
  pieces_.clear();
  for (size_t i = 0; i < gap_count_; ++i) {
    const std::string_view word = word_at(i);
    Filling& filling = fillings_[i];
    filling.range.start = pieces_.size();
    if (next_known_ < queue.known.size() && queue.known[next_known_].index == gaps_[i].word) {
      pieces_.push_back({queue.known[next_known_++].id, {0, static_cast<uint32_t>(word.size())}});
    } else {
      caches_->long_words.Find(word, filling.hash, pieces_);
      const auto found = std::span(pieces_).subspan(filling.range.start);
      if (!found.empty() && ShortWordCache::Takes(word, found)) {
        caches_->short_words.Promote(ShortWordCache::KeyOf(word), found);
        has_promoted = true;
      }
    }
    filling.range.end = pieces_.size();
    filling.split = kNotSplit;
  }
  if (has_promoted) caches_->short_words.AdvanceTo(CurrentEpoch());
}

// Has the model split each distinct word that still has no filling.
absl::Status WordEncoder::SplitMisses(std::string_view text, const WordQueue& queue) {
  const auto word_at = [&](size_t gap) { return queue.words[gaps_[gap].word].In(text); };
  std::array<Span, kMaxGaps> ranges;
  std::array<uint8_t, kMaxGaps> gap_of_split;
  // The last word split with this hash. It may be another word, so it is checked.
  std::array<uint8_t, 1024> split_by_hash{};
  uint32_t count = 0;
  for (size_t i = 0; i < gap_count_; ++i) {
    Filling& filling = fillings_[i];
    if (!filling.range.empty()) continue;
    Checkpoint();
    uint8_t& latest = split_by_hash[filling.hash % split_by_hash.size()];
    if (latest >= count || fillings_[gap_of_split[latest]].hash != filling.hash ||
        word_at(gap_of_split[latest]) != word_at(i)) {
      const uint32_t start = pieces_.size();
      TF_RETURN_IF_ERROR(model_.Start(word_at(i), scratch_, pieces_));
      latest = count++;
      ranges[latest] = {start, static_cast<uint32_t>(pieces_.size())};
      gap_of_split[latest] = i;
    }
    filling.split = latest;
  }
  misses_ += count;
  model_.Finish(pieces_, {ranges.data(), count}, scratch_);
  for (size_t i = 0; i < count; ++i) {
    Remember(word_at(gap_of_split[i]), fillings_[gap_of_split[i]].hash,
             {pieces_.data() + ranges[i].start, ranges[i].size()});
  }
  for (Filling& filling : std::span(fillings_).first(gap_count_)) {
    if (filling.split != kNotSplit) filling.range = ranges[filling.split];
  }
  return absl::OkStatus();
}

void WordEncoder::Remember(std::string_view word, uint64_t hash, std::span<const Piece> pieces) {
  if (ShortWordCache::Takes(word, pieces) &&
      caches_->short_words.Insert(ShortWordCache::KeyOf(word), pieces)) {
    return;
  }
  caches_->long_words.Insert(word, hash, pieces);
}

// Works from the end, so that each token moves once.
void WordEncoder::FillGaps(const WordQueue& queue, const TokenSink& sink) {
  size_t total = 0;
  for (size_t i = 0; i < gap_count_; ++i) total += fillings_[i].range.size();
  const size_t size = sink.ids->size();
  const auto fill = [&](auto& column, auto value_of) {
    auto* unmoved_end = column.Extend(total);
    auto* out = column.end();
    for (size_t i = gap_count_, position = size; i-- > 0; position = gaps_[i].position) {
      const size_t moving = position - gaps_[i].position;
      unmoved_end -= moving;
      out -= moving;
      std::memmove(out, unmoved_end, moving * sizeof *out);
      const Span range = fillings_[i].range;
      const uint32_t word = gaps_[i].word;
      for (size_t piece = range.end; piece-- > range.start;) {
        CheckpointNear(piece);
        *--out = value_of(word, pieces_[piece]);
      }
    }
  };
  fill(*sink.ids, [](uint32_t, const Piece& piece) { return piece.id; });
  if (sink.detailed()) {
    fill(*sink.spans, [&](uint32_t word, const Piece& piece) {
      const uint32_t start = queue.words.starts[word];
      return Span{start + piece.span.start, start + piece.span.end};
    });
    fill(*sink.words, [&](uint32_t word, const Piece&) { return queue.numbers[word]; });
  }
  gap_count_ = 0;
}

}  // namespace tokenfeed
