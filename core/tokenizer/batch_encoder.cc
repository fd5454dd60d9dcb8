#include "core/tokenizer/batch_encoder.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/base/overloaded.h"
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

size_t SizeOf(const Input& input) {
  const auto sum = [](const auto& items, auto text_of) {
    size_t bytes = 0;
    for (const auto& item : items) bytes += std::invoke(text_of, item).size() + 1;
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
    slice.whole = whole.get();
    slice.first_token = std::exchange(tokens, tokens + slice.columns.ids.size());
    slice.first_offset = std::exchange(offset, offset + slice.length);
    slice.first_word = std::exchange(word, word + slice.word_count - shared_word);
    for (size_t i = 0; i < slice.columns.tokens.size(); ++i) {
      whole->tokens.push_back(slice.columns.tokens[i]);
    }
  }
  whole->ids.resize(tokens);
  if (options.offsets) whole->offsets.resize(tokens);
  if (options.offsets && tokenizer.pipeline().trimmer.spares_opening()) {
    whole->opening_offsets.resize(tokens);
  }
  if (options.word_ids) whole->word_ids.resize(tokens);
  if (options.loss_mask) whole->loss_mask.Append(tokens, 1);
  return EncodedInput{.columns = std::move(whole),
                      .first = {0, tokens},
                      .form = &tokenizer.TemplateFor(false, options.add_special_tokens)};
}

void Join(Slice& slice) {
  const TokenColumns part = std::move(slice.columns);
  const auto copy = [&](auto TokenColumns::* column, auto adjust) {
    if ((part.*column).empty()) return;
    std::ranges::transform(part.*column, &(slice.whole->*column)[slice.first_token], adjust);
  };
  const auto shift = [by = slice.first_offset](Span span) {
    return Span{span.start + by, span.end + by};
  };
  std::ranges::copy(part.ids, slice.whole->ids.data() + slice.first_token);
  copy(&TokenColumns::offsets, shift);
  copy(&TokenColumns::opening_offsets, shift);
  copy(&TokenColumns::word_ids, [by = slice.first_word](int32_t word) { return word + by; });
}

}  // namespace

// The use of one encoder, for the length of a slice.
class BatchEncoder::Lease {
 public:
  explicit Lease(BatchEncoder& owner) : owner_(owner) {
    const absl::Condition any_idle(
        +[](std::vector<std::unique_ptr<Encoder>>* idle) { return !idle->empty(); }, &owner.idle_);
    const absl::MutexLock lock(&owner.mutex_, any_idle);
    encoder_ = std::move(owner.idle_.back());
    owner.idle_.pop_back();
    before_ = counters();
  }

  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  ~Lease() {
    const absl::MutexLock lock(&owner_.mutex_);
    owner_.counters_.words += counters().words - before_.words;
    owner_.counters_.cache_misses += counters().cache_misses - before_.cache_misses;
    owner_.counters_.unknown_tokens += unknown_tokens_;
    owner_.idle_.push_back(std::move(encoder_));
  }

  Encoder& operator*() const { return *encoder_; }

  void CountUnknown(const TokenColumns& columns) {
    if (const auto unknown = owner_.tokenizer_->pipeline().model.model().unknown_id()) {
      unknown_tokens_ += std::ranges::count(columns.ids, *unknown);
    }
  }

 private:
  EncoderCounters counters() const {
    const WordEncoder& words = encoder_->text_encoder().word_encoder();
    return {words.lookups(), words.misses()};
  }

  BatchEncoder& owner_;
  std::unique_ptr<Encoder> encoder_;
  EncoderCounters before_;
  uint64_t unknown_tokens_ = 0;
};

BatchEncoder::BatchEncoder(std::shared_ptr<const Tokenizer> tokenizer, size_t threads,
                           size_t cache_bytes)
    : tokenizer_(std::move(tokenizer)) {
  for (size_t i = 0; i < threads; ++i) {
    idle_.push_back(std::make_unique<Encoder>(*tokenizer_, cache_bytes / threads));
    TextEncoder& encoder = idle_.back()->text_encoder();
    if (i == 0) {
      encoder.WarmUp();
    } else {
      encoder.word_encoder().CopyCacheFrom(idle_.front()->text_encoder().word_encoder());
    }
  }
}

BatchEncoder::~BatchEncoder() = default;

absl::StatusOr<Results> BatchEncoder::Encode(std::span<const Input> inputs,
                                             const EncodeOptions& options, Executor& executor) {
  const Pipeline& pipeline = tokenizer_->pipeline();
  const bool has_seams =
      pipeline.at_seam != AtSeam::kUnknown && !(options.offsets && pipeline.shifts_offsets);
  std::vector<Slice> slices = PlanSlices(inputs, has_seams);
  Results results(inputs.size(), EncodedInput{});
  TF_RETURN_IF_ERROR(executor.ForEach(slices.size(), [&](size_t i) {
    Lease encoder(*this);
    if (slices[i].input_count > 0) {
      encoder.CountUnknown(*EncodeInputs(slices[i], inputs, options, *encoder, results));
    } else {
      EncodePassage(slices[i], options, *encoder);
      encoder.CountUnknown(slices[i].columns);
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
