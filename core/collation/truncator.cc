#include "core/collation/truncator.h"

#include <algorithm>
#include <utility>

#include "core/base/status.h"

namespace tokenfeed {
namespace {

// The tokens of each text in the main window.
struct Shares {
  uint32_t first;
  uint32_t second;
};

// The shorter text keeps up to half. The longer gets the rest, and so the odd token.
Shares ShareLongestFirst(uint32_t first, uint32_t second, uint32_t budget) {
  const uint32_t shorter = std::min({first, second, budget / 2});
  return first > second ? Shares{budget - shorter, shorter} : Shares{shorter, budget - shorter};
}

absl::StatusOr<Shares> Share(uint32_t first, uint32_t second, const TokenFrame& frame,
                             const TruncationOptions& options) {
  const uint32_t max_length = options.max_length;
  if (max_length == 0 || uint64_t{first} + second + frame.special_count() <= max_length) {
    return Shares{first, second};
  }
  if (max_length <= frame.special_count()) {
    return InvalidArgument("a max_length of %d leaves no room beside the %d special tokens",
                           max_length, frame.special_count());
  }
  const uint32_t budget = max_length - frame.special_count();
  if (options.strategy == TruncationStrategy::kLongestFirst) {
    return ShareLongestFirst(first, second, budget);
  }
  const bool cut_first = options.strategy == TruncationStrategy::kOnlyFirst;
  if (!cut_first && !frame.is_pair()) {
    return InvalidArgument(
        "it exceeds the max_length of %d, and is not the pair that truncation_strategy ONLY_SECOND "
        "needs",
        max_length);
  }
  const uint32_t uncut = cut_first ? second : first;
  if (uncut >= budget) {
    return InvalidArgument(
        "its %s text has %d tokens and truncation_strategy forbids cutting it, so a max_length of "
        "%d leaves no room for the other",
        cut_first ? "second" : "first", uncut, max_length);
  }
  return cut_first ? Shares{budget - uncut, uncut} : Shares{uncut, budget - uncut};
}

bool SecondLeads(const TokenFrame& frame) {
  for (const FrameItem& item : frame.items()) {
    if (item.kind != FrameItem::Kind::kSpecial) return item.kind == FrameItem::Kind::kSecond;
  }
  return false;
}

// Turns `part`, which counts from the start of `text`, into a range of the columns. That leaves out
// any appended token, which lies past the text's end.
Span Within(Span text, Span part) {
  return {std::min(text.start + part.start, text.end), std::min(text.start + part.end, text.end)};
}

}  // namespace

absl::StatusOr<Windows::Parts> Windows::Parts::Plan(uint32_t length, uint32_t share,
                                                    const TruncationOptions& options) {
  if (share == length || !options.return_overflowing) return Parts{length, share};
  if (share == 0) {
    return InvalidArgument("a max_length of %d leaves no room for windows of both texts",
                           options.max_length);
  }
  if (options.stride >= share) {
    return InvalidArgument(
        "stride is %d, but must be less than the %d tokens that a window holds "
        "of the text being cut",
        options.stride, share);
  }
  const uint32_t step = share - options.stride;
  return Parts{length, share, step,
               static_cast<uint32_t>(1 + DivideRoundingUp(length - share, step))};
}

Span Windows::Parts::At(uint32_t index, Side side) const {
  const uint32_t start = index * step;
  const uint32_t end = start + std::min(share, length - start);
  return side == Side::kRight ? Span{start, end} : Span{length - end, length - start};
}

uint64_t Windows::Parts::tokens() const {
  return uint64_t{count - 1} * share + At(count - 1, Side::kRight).size();
}

absl::StatusOr<Windows> Windows::Plan(uint32_t first, uint32_t second, const TokenFrame& frame,
                                      const TruncationOptions& options) {
  TF_ASSIGN_OR_RETURN(const Shares shares, Share(first, second, frame, options));
  Windows windows;
  TF_ASSIGN_OR_RETURN(windows.first_, Parts::Plan(first, shares.first, options));
  TF_ASSIGN_OR_RETURN(windows.second_, Parts::Plan(second, shares.second, options));
  const uint64_t count = uint64_t{windows.first_.count} * windows.second_.count;
  if (count > UINT32_MAX) {
    return InvalidArgument("max_length and stride give it %d windows, too many to number", count);
  }
  windows.special_count_ = frame.special_count();
  windows.side_ = options.side;
  windows.second_leads_ = SecondLeads(frame);
  return windows;
}

Window Windows::Whole(const EncodedInput& input) {
  Window whole{{0, input.first.size()}, {0, input.second.size()}};
  if (input.appended_id) ++(input.form->is_pair() ? whole.second : whole.first).end;
  return whole;
}

Window Windows::operator[](uint32_t index) const {
  // After the main window come the leading text's later parts, each with every part of the other.
  // The leading text's first part with the other's later ones comes last.
  const uint32_t others = second_leads_ ? first_.count : second_.count;
  uint32_t leading = 0;
  uint32_t other = 0;
  if (index > size() - others) {
    other = index - (size() - others);
  } else if (index > 0) {
    leading = 1 + (index - 1) / others;
    other = (index - 1) % others;
  }
  return {first_.At(second_leads_ ? other : leading, side_),
          second_.At(second_leads_ ? leading : other, side_)};
}

Extent Windows::extent() const {
  return {.rows = size(),
          .excerpts = size(),
          .tokens = first_.tokens() * second_.count + second_.tokens() * first_.count +
                    uint64_t{special_count_} * size(),
          .longest = first_.share + second_.share + special_count_};
}

Excerpt Windows::Cut(const EncodedInput& input, uint64_t input_index, uint32_t index) const {
  const Window window = (*this)[index];
  Excerpt excerpt{
      .source = input, .input_index = input_index, .input_length = input.length(), .place = index};
  excerpt.source.first = Within(input.first, window.first);
  excerpt.source.second = Within(input.second, window.second);
  const uint32_t of_texts = excerpt.source.first.size() + excerpt.source.second.size();
  if (of_texts == window.first.size() + window.second.size()) excerpt.source.appended_id.reset();
  excerpt.range = {0, excerpt.source.length()};
  return excerpt;
}

}  // namespace tokenfeed
