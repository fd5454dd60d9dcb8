#include "core/collation/truncator.h"

#include <optional>
#include <random>
#include <vector>

#include "tests/support/encoded.h"

namespace tokenfeed {
namespace {

using enum TruncationStrategy;
using testing::ElementsAre;

std::vector<Window> All(const Windows& windows) {
  std::vector<Window> all;
  all.reserve(windows.size());
  for (uint32_t i = 0; i < windows.size(); ++i) all.push_back(windows[i]);
  return all;
}

// The oracle slides a window along the text, step by step.
std::optional<std::vector<Span>> Slide(int length, int share, const TruncationOptions& options) {
  const int stride = static_cast<int>(options.stride);
  std::vector<Span> parts;
  for (int start = 0;; start += share - stride) {
    const int end = std::min(start + share, length);
    parts.push_back(options.side == Side::kRight ? Span(start, end)
                                                 : Span(length - end, length - start));
    if (end == length || !options.return_overflowing) return parts;
    if (stride >= share) return std::nullopt;
  }
}

// The oracle drops one token at a time.
std::optional<std::vector<Window>> SlowWindows(int first, int second, const TokenFrame& frame,
                                               const TruncationOptions& options) {
  const int budget = static_cast<int>(options.max_length - frame.special_count());
  int a = first;
  int b = second;
  while (a + b > budget) {
    const bool longest_is_first = a > b || (a == b && first <= second);
    const bool longest = options.strategy == kLongestFirst;
    const bool cuts_first = longest ? longest_is_first : options.strategy == kOnlyFirst;
    int& cut = cuts_first ? a : b;
    if (budget <= 0 || (--cut <= 0 && !longest)) return std::nullopt;
  }
  const auto firsts = Slide(first, a, options);
  const auto seconds = Slide(second, b, options);
  if (!firsts || !seconds) return std::nullopt;
  std::vector<Window> windows = {{firsts->front(), seconds->front()}};
  for (size_t i = 1; i < firsts->size(); ++i) {
    for (const Span other : *seconds) windows.push_back({(*firsts)[i], other});
  }
  for (size_t i = 1; i < seconds->size(); ++i) windows.push_back({firsts->front(), (*seconds)[i]});
  return windows;
}

TEST(Windows, AgreeWithTheOracle) {
  std::mt19937 random(1);
  const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
  int cut = 0;
  for (int round = 0; round < 20000; ++round) {
    const bool pair = below(3) > 0;
    const uint32_t first = below(14);
    const uint32_t second = pair ? below(14) : 0;
    const TokenFrame& frame = BertFrame(pair);
    const TruncationOptions options = {1 + below(16), static_cast<Side>(below(2)),
                                       static_cast<TruncationStrategy>(below(3)), below(4) > 0,
                                       below(4)};
    const auto expected =
        SlowWindows(static_cast<int>(first), static_cast<int>(second), frame, options);
    const auto windows = Windows::Plan(first, second, frame, options);
    ASSERT_EQ(windows.ok(), expected.has_value()) << "round " << round << ": " << windows.status();
    if (!expected) continue;
    ASSERT_EQ(All(*windows), *expected) << "round " << round;
    Extent extent;
    for (const Window& window : *expected) {
      extent += Extent::OfRow(window.first.size() + window.second.size() + frame.special_count());
    }
    ASSERT_EQ(windows->extent(), extent) << "round " << round;
    cut += expected->size() > 1 ? 1 : 0;
  }
  EXPECT_GT(cut, 2000);
}

TEST(Windows, FollowTheFramesOrderOfTexts) {
  using Kind = FrameItem::Kind;
  const std::vector<PostProcessorSpec> specs = {post_processor_spec::Template{
      .single = {{Kind::kFirst}}, .pair = {{Kind::kSecond}, {Kind::kFirst}}}};
  const TokenFrame frame = Must(TokenFrame::Compile(specs, true, true));
  const Span head = {0, 2};
  const Span tail = {2, 4};
  EXPECT_THAT(
      All(Must(Windows::Plan(4, 4, frame, {.max_length = 4, .return_overflowing = true}))),
      ElementsAre(Window{head, head}, Window{head, tail}, Window{tail, tail}, Window{tail, head}));
}

TEST(Windows, AreCountedWithoutBeingMade) {
  const TruncationOptions options = {.max_length = 515, .return_overflowing = true, .stride = 255};
  const Windows windows = Must(Windows::Plan(60255, 60255, BertFrame(true), options));
  EXPECT_EQ(windows.size(), 3'600'000'000);
  EXPECT_EQ(windows.extent().tokens, uint64_t{3'600'000'000} * 515);
  EXPECT_THAT(Windows::Plan(200000, 200000, BertFrame(true), options), IsInvalid("windows"));
}

TEST(Windows, NameTheOptionThatCannotBeMet) {
  const TokenFrame& pair = BertFrame(true);
  EXPECT_THAT(Windows::Plan(5, 5, pair, {.max_length = 3}), IsInvalid("max_length"));
  EXPECT_THAT(Windows::Plan(5, 5, pair, {.max_length = 8, .strategy = kOnlyFirst}),
              IsInvalid("truncation_strategy"));
  EXPECT_THAT(Windows::Plan(9, 0, TokenFrame::Bare(), {.max_length = 8, .strategy = kOnlySecond}),
              IsInvalid("ONLY_SECOND"));
  EXPECT_THAT(Windows::Plan(5, 5, pair, {.max_length = 7, .return_overflowing = true, .stride = 2}),
              IsInvalid("stride"));
}

}  // namespace
}  // namespace tokenfeed
