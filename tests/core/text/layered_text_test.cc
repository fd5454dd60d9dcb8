#include "core/text/layered_text.h"

#include "gtest/gtest.h"

namespace tokenfeed {
namespace {

Span OriginOf(LayeredText& text, Span span) {
  text.MapBack({&span, 1});
  return span;
}

TEST(LayeredTextTest, AnUnchangedTextIsNotCopied) {
  const std::string_view original = "same";
  LayeredText text;
  text.Reset(original, true);
  Rewriter rewriter = text.Begin();
  text.Commit(rewriter);
  EXPECT_EQ(text.text().data(), original.data());
}

TEST(LayeredTextTest, AByteThatReplacesTheLastCharacterCoversAllOfIt) {
  LayeredText text;
  text.Reset("a³", true);
  Rewriter rewriter = text.Begin();
  rewriter.Replace(1, 3, "3", 1);
  text.Commit(rewriter);
  EXPECT_EQ(OriginOf(text, {1, 2}), (Span{1, 3}));
}

TEST(LayeredTextTest, SpansFindTheirWayBackThroughSeveralRewrites) {
  LayeredText text;
  text.Reset("  aéZ", true);
  Rewriter first = text.Begin();
  first.Erase(0, 2);
  first.Replace(3, 5, "e", 3);
  *first.Overwrite(5, 6) = 'z';
  text.Commit(first);
  Rewriter second = text.Begin();
  second.Replace(0, 0, "^", Alignment::kBeforeText);
  second.Replace(1, 2, "EEE", 1);
  text.Commit(second);

  ASSERT_EQ(text.text(), "^aEEEz");
  EXPECT_EQ(OriginOf(text, {5, 6}), (Span{5, 6}));
  EXPECT_EQ(OriginOf(text, {0, 1}), (Span{0, 0}));
  EXPECT_EQ(OriginOf(text, {1, 3}), (Span{2, 5}));
  EXPECT_EQ(OriginOf(text, {4, 5}), (Span{3, 5}));
}

}  // namespace
}  // namespace tokenfeed
