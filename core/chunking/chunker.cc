// For each chunk, a little more text than can fit is tokenized, with offsets. Those tell about
// where the chunk is half full and full, and a break is chosen in between. Tokens may change near a
// cut, so the chunk is then tokenized by itself, and if it does not fit another break is tried.

#include "core/chunking/chunker.h"

#include <algorithm>
#include <optional>

#include "core/base/pacing.h"
#include "core/base/status.h"
#include "core/chunking/breaks.h"
#include "core/text/utf8.h"
#include "core/tokenizer/encoder.h"

namespace tokenfeed {

class Chunker::Document {
 public:
  Document(const Chunker& chunker, std::string_view text, Encoder& encoder)
      : options_(chunker.options_),
        special_tokens_(chunker.special_tokens_),
        text_(text),
        encoder_(encoder) {}

  absl::StatusOr<std::vector<TextChunk>> Cut() {
    std::vector<TextChunk> chunks;
    text_ = text_.substr(0, chunking::SkipSpaceBack(text_, text_.size()));
    size_t fresh = chunking::SkipSpace(text_, 0);  // The first character that no chunk has.
    for (start_ = fresh; fresh < text_.size();) {
      Checkpoint();
      TF_ASSIGN_OR_RETURN(const std::optional<TextChunk> chunk, NextChunk(fresh));
      if (!chunk && start_ == fresh) {
        return InvalidArgument("its character at byte %d does not fit in a max_tokens of %d", fresh,
                               options_.max_tokens);
      }
      if (!chunk) {  // The overlap has left no room.
        start_ = fresh;
        continue;
      }
      PacedMakeRoom(chunks);
      chunks.push_back(*chunk);
      fresh = chunking::SkipSpace(text_, chunk->span.end);
      if (fresh == text_.size()) break;
      TF_ASSIGN_OR_RETURN(const std::optional<size_t> shared, StartOfOverlap(chunk->span.end));
      start_ = shared.value_or(fresh);
    }
    return chunks;
  }

 private:
  // Survey reads this many tokens more than fit, as its last word may be cut off and tokenized
  // wrongly.
  static constexpr size_t kOvershoot = 8;
  // After this many breaks that do not fit, the search takes longer steps.
  static constexpr int kCarefulTries = 4;

  size_t room() const { return options_.max_tokens - special_tokens_; }

  // The chunk from `start_` that reaches past `fresh`, if any fits.
  absl::StatusOr<std::optional<TextChunk>> NextChunk(size_t fresh) {
    // The rest of a text often fits, which is quicker to tell without offsets.
    if (static_cast<double>(text_.size() - start_) <
        0.9 * bytes_per_token_ * static_cast<double>(room())) {
      TF_ASSIGN_OR_RETURN(const uint32_t count, Count(start_, text_.size()));
      if (count <= options_.max_tokens) return ChunkTo(text_.size(), count);
    }
    TF_ASSIGN_OR_RETURN(const size_t surveyed, Survey());
    const size_t tokens = survey_.ids.size();
    if (surveyed == text_.size() && tokens <= room())
      return ChunkTo(surveyed, tokens + special_tokens_);

    // Look for a break between where the chunk is half full and where it is full, with a margin of
    // a token at each end.
    const size_t half = (options_.max_tokens + size_t{1}) / 2;
    const size_t low_token = half - std::min<size_t>(half, special_tokens_ + 2);
    size_t low = std::max(fresh, Locate(survey_.offsets[low_token].start));
    const size_t least = fresh + utf8::SizeOf(text_[fresh]);
    size_t high = std::max(Locate(survey_.offsets[room()].end), least);
    std::optional<TextChunk> under_half;
    for (int misses = 0;;) {
      std::optional<size_t> end = BreakIn(low, high);
      // Only white space, or text that does not fit, lies in the second half.
      if (!end && !under_half) end = BreakIn(low = fresh, high);
      if (!end) return under_half;
      TF_ASSIGN_OR_RETURN(const uint32_t count, Count(start_, *end));
      if (count > options_.max_tokens) {
        const size_t step = ++misses > kCarefulTries ? (*end - low) / 4 : 0;
        // The first character is tried by itself before the text is given up.
        high = *end > least ? std::max(*end - 1 - step, least) : fresh;
      } else if (count < half) {
        under_half = ChunkTo(*end, count);
        // Far below half, as in a long run of characters that give no token, small steps would not
        // do.
        low = *end + (++misses > kCarefulTries ? (high - *end) / 4 : 0);
      } else {
        return ChunkTo(*end, count);
      }
    }
  }

  std::optional<size_t> BreakIn(size_t low, size_t high) const {
    if (high <= low) return std::nullopt;
    // The search looks back no further than the chunk.
    const auto found =
        chunking::LastStrongestBreak(text_.substr(start_), low - start_, high - start_);
    return found ? std::optional(start_ + *found) : std::nullopt;
  }

  std::optional<TextChunk> ChunkTo(size_t end, size_t tokens) const {
    return TextChunk{Span(start_, end), static_cast<uint32_t>(tokens)};
  }

  // Tokenizes from `start_` into `survey_`, until it has more than fits. Returns how far that is.
  absl::StatusOr<size_t> Survey() {
    constexpr double kSpare = 1.15;
    constexpr double kMostBytesPerToken = 8;
    const size_t wanted = room() + kOvershoot;
    for (auto bytes = static_cast<size_t>(kSpare * bytes_per_token_ * static_cast<double>(wanted));
         ;) {
      const size_t end = utf8::Ceil(text_, std::min(text_.size(), start_ + bytes));
      TF_RETURN_IF_ERROR(Encode(WithPrefix(start_, end), /*offsets=*/true, survey_));
      const double density =
          static_cast<double>(end - start_) / static_cast<double>(survey_.ids.size() + 1);
      bytes_per_token_ = std::clamp(density, 0.5, kMostBytesPerToken);
      if (end == text_.size() || survey_.ids.size() >= wanted) return end;
      bytes += bytes / 2;
    }
  }

  // Where an offset of the survey lies in the text.
  size_t Locate(uint32_t offset) const {
    return start_ + (offset - std::min<size_t>(offset, options_.prefix.size()));
  }

  // For the chunk from `start_` to `end`: where the part starts that the next may share with it.
  absl::StatusOr<std::optional<size_t>> StartOfOverlap(size_t end) {
    if (options_.overlap_tokens == 0) return std::nullopt;
    const auto starts_inside = [&](Span offsets) { return Locate(offsets.start) < end; };
    const size_t tokens =
        std::ranges::partition_point(survey_.offsets, starts_inside) - survey_.offsets.begin();
    if (tokens == 0) return std::nullopt;
    const std::string_view chunk = text_.substr(start_, end - start_);
    const size_t first_token = tokens - std::min<size_t>(tokens, options_.overlap_tokens);
    const size_t first = Locate(survey_.offsets[first_token].start) - start_;
    size_t low = std::max<size_t>(chunking::SkipSpaceBack(chunk, first), 1) - 1;
    for (int misses = 1; low + 1 < chunk.size(); ++misses) {
      const std::optional<size_t> found =
          chunking::FirstStrongestBreak(chunk, low, chunk.size() - 1);
      if (!found) break;
      const size_t shared = chunking::SkipSpace(chunk, *found);
      TF_RETURN_IF_ERROR(Encode(chunk.substr(shared), /*offsets=*/false, scratch_));
      if (scratch_.ids.size() <= options_.overlap_tokens) return start_ + shared;
      low = *found + (misses > kCarefulTries ? (chunk.size() - *found) / 4 : 0);
    }
    return std::nullopt;
  }

  // The tokens of the prefix and a span, with the special ones.
  absl::StatusOr<uint32_t> Count(size_t start, size_t end) {
    TF_RETURN_IF_ERROR(Encode(WithPrefix(start, end), /*offsets=*/false, scratch_));
    return scratch_.ids.size() + special_tokens_;
  }

  std::string_view WithPrefix(size_t start, size_t end) {
    const std::string_view span = text_.substr(start, end - start);
    if (options_.prefix.empty()) return span;
    joined_ = options_.prefix;
    PacedAppend(joined_, span);
    return joined_;
  }

  absl::Status Encode(std::string_view text, bool offsets, TokenColumns& columns) {
    columns.ids.clear();
    columns.offsets.clear();
    columns.opening_offsets.clear();
    const EncodeOptions options{.add_special_tokens = options_.add_special_tokens,
                                .split_special_tokens = options_.split_special_tokens,
                                .offset_unit = OffsetUnit::kUtf8Bytes,
                                .offsets = offsets};
    return encoder_.Encode(text, options, columns).status();
  }

  const ChunkingOptions& options_;
  const uint32_t special_tokens_;
  std::string_view text_;
  Encoder& encoder_;

  size_t start_ = 0;  // Of the chunk at hand.
  double bytes_per_token_ = 4.5;
  TokenColumns survey_;
  TokenColumns scratch_;
  std::string joined_;
};

absl::StatusOr<Chunker> Chunker::Create(ChunkingOptions options, const Tokenizer& tokenizer,
                                        Encoder& encoder) {
  // Every chunk repeats the prefix, so its size multiplies the work.
  constexpr size_t kMaxPrefixBytes = 16 << 10;
  if (options.max_tokens == 0) return InvalidArgument("max_tokens is required");
  if (2 * uint64_t{options.overlap_tokens} >= options.max_tokens) {
    return InvalidArgument("overlap_tokens is %d, but must be less than half of max_tokens, %d",
                           options.overlap_tokens, options.max_tokens);
  }
  if (options.prefix.size() > kMaxPrefixBytes) {
    return InvalidArgument("the prefix has %d bytes, but may have %d", options.prefix.size(),
                           kMaxPrefixBytes);
  }
  const TokenFrame& frame = tokenizer.FrameFor(/*pair=*/false, options.add_special_tokens);
  Chunker chunker(std::move(options), frame.special_count());
  // A space at the prefix's end often joins the next word.
  const std::string& prefix = chunker.options_.prefix;
  TF_RETURN_IF_ERROR(WithContext("the prefix", CheckUtf8(prefix)));
  TokenColumns columns;
  const std::string_view bare =
      std::string_view(prefix).substr(0, chunking::SkipSpaceBack(prefix, prefix.size()));
  TF_RETURN_IF_ERROR(
      encoder.Encode(bare, {.split_special_tokens = chunker.options_.split_special_tokens}, columns)
          .status());
  const size_t taken = columns.ids.size() + frame.special_count();
  if (taken >= chunker.options_.max_tokens) {
    return InvalidArgument("max_tokens is %d, but the prefix and the special tokens alone are %d",
                           chunker.options_.max_tokens, taken);
  }
  // Beside a long prefix, chunks would otherwise advance a word at a time.
  chunker.options_.overlap_tokens =
      std::min<size_t>(chunker.options_.overlap_tokens, (chunker.options_.max_tokens - taken) / 2);
  return chunker;
}

absl::StatusOr<std::vector<TextChunk>> Chunker::Cut(std::string_view text, Encoder& encoder) const {
  TF_RETURN_IF_ERROR(CheckUtf8(text));
  if (text.size() > UINT32_MAX) return InvalidArgument("the text has 4 GiB or more");
  return Document(*this, text, encoder).Cut();
}

}  // namespace tokenfeed
