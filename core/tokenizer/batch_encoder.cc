#include "core/tokenizer/batch_encoder.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/base/overloaded.h"
#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/text/utf8.h"
#include "core/tokenizer/encoder.h"

namespace tokenfeed {
namespace {

using Results = std::vector<absl::StatusOr<EncodedInput>>;

// Long enough to make scheduling cheap, short enough for every stage to work in the L2 cache.
constexpr size_t kSliceBytes = 48 << 10;
// What any input costs, in bytes of text.
constexpr size_t kBytesPerInput = 64;
// An encoder that has seen a longer text is not kept, as it would keep the memory for it.
constexpr size_t kMaxKeptTextBytes = 512 << 10;
// A smaller cache would keep too little of the vocabulary to be worth filling with it.
constexpr size_t kLeastWarmedBytes = 512 << 10;

size_t SizeOf(const Input& input) {
  const auto sum = [](const auto& items, auto text_of) {
    size_t bytes = 0;
    PacedForEach(items, [&](const auto& item) { bytes += std::invoke(text_of, item).size() + 1; });
    return bytes;
  };
  return std::visit(
      Overloaded{[](std::string_view text) { return text.size(); },
                 [](const TextPair& pair) { return pair.first.size() + pair.second.size(); },
                 [&](const Words& words) { return sum(words.items, std::identity()); },
                 [&](const Segments& segments) { return sum(segments.parts, &Segment::text); },
                 [](const TokenIds& ids) { return ids.ids.size() * sizeof(TokenId); }},
      input);
}

// Whole inputs, or one passage of a long text.
struct Slice {
  size_t first_input = 0;
  size_t input_count = 0;  // 0 for a passage.
  size_t bytes = 0;

  Passage passage;
  absl::Status status;
  TokenColumns columns;
  uint32_t word_count = 0;
  uint32_t length = 0;  // In the offsets' unit.

  // Where the passage goes in the whole text's columns.
  TokenColumns* whole = nullptr;
  size_t first_token = 0;
  uint32_t first_offset = 0;
  int32_t first_word = 0;
};

std::vector<Slice> PlanSlices(std::span<const Input> inputs, bool has_seams) {
  std::vector<Slice> slices;
  for (size_t i = 0; i < inputs.size(); ++i) {
    Checkpoint();
    const size_t size = SizeOf(inputs[i]);
    const auto* text = std::get_if<std::string_view>(&inputs[i]);
    if (has_seams && text != nullptr && size > 4 * kSliceBytes && size <= kMaxTextBytes &&
        NextSeam(*text, kSliceBytes) < size) {
      for (size_t start = 0, end = 0; start < size; start = end) {
        end = NextSeam(*text, start + kSliceBytes);
        slices.push_back({i, 0, end - start, {text->substr(start, end - start), start > 0}});
      }
      continue;
    }
    if (slices.empty() || slices.back().input_count == 0 || slices.back().bytes >= kSliceBytes) {
      slices.push_back({i});
    }
    ++slices.back().input_count;
    slices.back().bytes += size + kBytesPerInput;
  }
  return slices;
}

// Makes room for the tokens of most texts, so that the columns seldom move as they grow.
void Reserve(size_t bytes, const EncodeOptions& options, TokenColumns& columns) {
  const size_t tokens = bytes / 3 + 1024;
  columns.ids.Room(tokens);
  if (options.offsets) columns.offsets.Room(tokens);
  if (options.word_ids) columns.word_ids.Room(tokens);
}

// Returns the columns that the results share.
std::shared_ptr<const TokenColumns> EncodeInputs(const Slice& slice, std::span<const Input> inputs,
                                                 const EncodeOptions& options, Encoder& encoder,
                                                 Results& results) {
  auto columns = std::make_shared<TokenColumns>();
  Reserve(slice.bytes, options, *columns);
  for (size_t i = slice.first_input; i < slice.first_input + slice.input_count; ++i) {
    Checkpoint();
    results[i] = encoder.Encode(inputs[i], options, *columns);
    if (results[i].ok()) results[i]->columns = columns;
  }
  return columns;
}

void EncodePassage(Slice& slice, const EncodeOptions& options, Encoder& encoder) {
  slice.status = CheckUtf8(slice.passage.text);
  if (!slice.status.ok()) return;
  Reserve(slice.bytes, options, slice.columns);
  const absl::StatusOr<uint32_t> words =
      encoder.EncodePassage(slice.passage, options, slice.columns);
  slice.status = words.status();
  slice.word_count = words.value_or(0);
  if (options.offsets) slice.length = LengthIn(options.offset_unit, slice.passage.text);
}

// Makes the columns for a long text, and tells each of its passages where it goes.
absl::StatusOr<EncodedInput> PlanJoin(std::span<Slice> passages, std::string_view text,
                                      const Tokenizer& tokenizer, const EncodeOptions& options) {
  for (const Slice& slice : passages) {
    if (slice.status.ok()) continue;
    TF_RETURN_IF_ERROR(CheckUtf8(text));  // For the position in the whole text.
    return slice.status;
  }
  const int32_t shared_word = tokenizer.pipeline().at_seam == AtSeam::kJoins ? 1 : 0;
  auto whole = std::make_shared<TokenColumns>();
  uint32_t tokens = 0;
  uint32_t offset = 0;
  int32_t word = 0;
  for (Slice& slice : passages) {
    Checkpoint();
    slice.whole = whole.get();
    slice.first_token = std::exchange(tokens, tokens + slice.columns.ids.size());
    slice.first_offset = std::exchange(offset, offset + slice.length);
    slice.first_word = std::exchange(word, word + slice.word_count - shared_word);
    for (size_t i = 0; i < slice.columns.tokens.size(); ++i) {
      CheckpointNear(i);
      whole->tokens.push_back(slice.columns.tokens[i]);
    }
  }
  whole->ids.resize(tokens);
  if (options.offsets) whole->offsets.resize(tokens);
  if (options.offsets && tokenizer.pipeline().trimmer.spares_opening()) {
    whole->opening_offsets.resize(tokens);
  }
  if (options.word_ids) whole->word_ids.resize(tokens);
  if (options.loss_mask) PacedAppend(whole->loss_mask, tokens, 1);
  return EncodedInput{.columns = std::move(whole),
                      .first = {0, tokens},
                      .form = &tokenizer.FrameFor(false, options.add_special_tokens)};
}

void Join(Slice& slice) {
  Checkpoint();
  const TokenColumns part = std::move(slice.columns);
  const auto copy = [&](auto TokenColumns::* column, auto adjust) {
    if ((part.*column).empty()) return;
    auto* out = &(slice.whole->*column)[slice.first_token];
    PacedForEach(part.*column, [&](auto value) { *out++ = adjust(value); });
  };
  const auto shift = [by = slice.first_offset](Span span) {
    return Span{span.start + by, span.end + by};
  };
  PacedCopy(part.ids, slice.whole->ids.data() + slice.first_token);
  copy(&TokenColumns::offsets, shift);
  copy(&TokenColumns::opening_offsets, shift);
  copy(&TokenColumns::word_ids, [by = slice.first_word](int32_t word) { return word + by; });
}

}  // namespace

// The use of an encoder, and of the current word caches, for the length of a slice.
class BatchEncoder::Lease {
 public:
  // `of_call` is guarded by the owner's mutex too.
  Lease(BatchEncoder& owner, EncoderCounters& of_call) : owner_(owner), of_call_(of_call) {
    Checkpoint();
    {
      const absl::MutexLock lock(&owner.mutex_);
      caches_ = owner.caches_;
      if (!owner.idle_encoders_.empty()) {
        encoder_ = std::move(owner.idle_encoders_.back());
        owner.idle_encoders_.pop_back();
      }
    }
    if (!encoder_) encoder_ = std::make_unique<Encoder>(*owner.tokenizer_);
    encoder_->UseCaches(*caches_);
    before_ = counters();
  }

  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  ~Lease() {
    const bool reusable = finished_ && encoder_->text_encoder().longest_text() <= kMaxKeptTextBytes;
    {
      const absl::MutexLock lock(&owner_.mutex_);
      for (EncoderCounters* total : {&owner_.counters_, &of_call_}) {
        total->words += counters().words - before_.words;
        total->cache_misses += counters().cache_misses - before_.cache_misses;
        total->unknown_tokens += unknown_tokens_;
      }
      if (reusable && owner_.idle_encoders_.size() < owner_.threads_) {
        owner_.idle_encoders_.push_back(std::move(encoder_));
        return;
      }
    }
    // The kernel may take long to unmap the working memory for a huge text.
    const BlockingCall unmapping;
    encoder_.reset();
  }

  Encoder& operator*() const { return *encoder_; }

  // Tells that the encoder made `columns` without throwing. Otherwise it is not used again.
  void Finish(const TokenColumns& columns) {
    finished_ = true;
    const auto unknown = owner_.tokenizer_->pipeline().model.model().unknown_id();
    if (!unknown) return;
    ForEachPart(columns.ids.size(), [&](size_t first, size_t end) {
      unknown_tokens_ += std::count(columns.ids.data() + first, columns.ids.data() + end, *unknown);
    });
  }

 private:
  EncoderCounters counters() const {
    const WordEncoder& words = encoder_->text_encoder().word_encoder();
    return {words.lookups(), words.misses()};
  }

  BatchEncoder& owner_;
  EncoderCounters& of_call_;
  std::unique_ptr<Encoder> encoder_;
  std::shared_ptr<WordCaches> caches_;
  bool finished_ = false;
  EncoderCounters before_;
  uint64_t unknown_tokens_ = 0;
};

BatchEncoder::BatchEncoder(std::shared_ptr<const Tokenizer> tokenizer, size_t threads,
                           size_t cache_bytes)
    : tokenizer_(std::move(tokenizer)), threads_(threads) {
  idle_encoders_.reserve(threads);
  ResizeCaches(cache_bytes);
}

BatchEncoder::~BatchEncoder() = default;

void BatchEncoder::ResizeCaches(size_t cache_bytes) {
  auto caches = std::make_shared<WordCaches>(cache_bytes);
  if (cache_bytes >= kLeastWarmedBytes) {
    Encoder encoder(*tokenizer_);
    encoder.UseCaches(*caches);
    encoder.text_encoder().WarmUp();
  }
  const absl::MutexLock lock(&mutex_);
  caches_.swap(caches);
}

void BatchEncoder::Lend(absl::FunctionRef<void(Encoder&)> work) {
  EncoderCounters unused;
  Lease encoder(*this, unused);
  work(*encoder);
  encoder.Finish({});
}

absl::StatusOr<Results> BatchEncoder::Encode(std::span<const Input> inputs,
                                             const EncodeOptions& options, Executor& executor) {
  EncoderCounters unused;
  return EncodeCounting(inputs, options, executor, unused);
}

absl::StatusOr<Results> BatchEncoder::EncodeCounting(std::span<const Input> inputs,
                                                     const EncodeOptions& options,
                                                     Executor& executor,
                                                     EncoderCounters& counters) {
  const Pipeline& pipeline = tokenizer_->pipeline();
  const bool has_seams =
      pipeline.at_seam != AtSeam::kUnknown && !(options.offsets && pipeline.shifts_offsets);
  std::vector<Slice> slices = PlanSlices(inputs, has_seams);
  Results results;
  PacedResize(results, inputs.size(), EncodedInput{});
  TF_RETURN_IF_ERROR(executor.ForEach(slices.size(), [&](size_t i) {
    Lease encoder(*this, counters);
    if (slices[i].input_count > 0) {
      encoder.Finish(*EncodeInputs(slices[i], inputs, options, *encoder, results));
    } else {
      EncodePassage(slices[i], options, *encoder);
      encoder.Finish(slices[i].columns);
    }
  }));

  std::erase_if(slices, [](const Slice& slice) { return slice.input_count > 0; });
  if (slices.empty()) return results;
  for (auto first = slices.begin(); first != slices.end();) {
    const size_t input = first->first_input;
    const auto end = std::ranges::upper_bound(first, slices.end(), input, {}, &Slice::first_input);
    results[input] =
        PlanJoin({first, end}, std::get<std::string_view>(inputs[input]), *tokenizer_, options);
    first = end;
  }
  TF_RETURN_IF_ERROR(executor.ForEach(slices.size(), [&](size_t i) {
    if (slices[i].whole != nullptr) Join(slices[i]);
  }));
  return results;
}

EncoderCounters BatchEncoder::counters() const {
  const absl::MutexLock lock(&mutex_);
  return counters_;
}

}  // namespace tokenfeed
