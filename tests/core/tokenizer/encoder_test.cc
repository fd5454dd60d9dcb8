#include "core/tokenizer/encoder.h"

#include "tests/core/solo_encoder.h"
#include "tests/core/tokenizer/specs.h"

namespace tokenfeed {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class EncoderTest : public testing::Test {
 protected:
  static TokenizerSpec Spec() {
    TokenizerSpec spec = BpeSpec({"a", "b", "🙂"}, {{"a", "b"}});
    spec.pre_tokenizers = {pre_tokenizer_spec::WhitespaceSplit{}};
    spec.post_processors = {post_processor_spec::Bert{}};
    return spec;
  }

  std::shared_ptr<const Tokenizer> tokenizer_ = Compile(Spec());
  SoloEncoder encoder_{*tokenizer_, 0};
  TokenColumns columns_;
};

TEST_F(EncoderTest, APairsTextsEachCountFromZero) {
  const EncodedInput pair =
      Must(encoder_.Encode(TextPair{"a ba", "b"}, {.offsets = true, .word_ids = true}, columns_));
  EXPECT_EQ(pair.first, (Span{0, 3}));
  EXPECT_EQ(pair.second, (Span{3, 4}));
  EXPECT_EQ(pair.length(), 7);
  EXPECT_THAT(columns_.word_ids, ElementsAre(0, 1, 1, 0));
  EXPECT_EQ(columns_.offsets[3], (Span{0, 1}));
}

TEST_F(EncoderTest, WordIdsIndexAListOfWords) {
  ASSERT_OK(encoder_.Encode(Words{{"a b", "", "b"}}, {.word_ids = true}, columns_));
  EXPECT_THAT(columns_.word_ids, ElementsAre(0, 0, 2));
  EXPECT_THAT(columns_.offsets, IsEmpty());
}

TEST_F(EncoderTest, ATokenBelongsToThePartThatItEndsIn) {
  const EncodedInput input = Must(encoder_.Encode(
      Segments{{{"b a", true}, {"b"}, {"", true}, {" a", true}}}, {.loss_mask = true}, columns_));
  EXPECT_THAT(columns_.loss_mask, ElementsAre(0, 1, 0));
  EXPECT_TRUE(input.first_part_excluded && input.last_part_excluded);
}

TEST_F(EncoderTest, ASealedTextGetsNoSpecialTokensAndLabelsWhatOverlapsATrainedPart) {
  const Segments segments{.parts = {{"b ", true}, {"a"}, {"b a", true}}, .sealed = true};
  EXPECT_EQ(Must(encoder_.Encode(segments, {.loss_mask = true}, columns_)).length(), 3);
  EXPECT_THAT(columns_.loss_mask, ElementsAre(0, 1, 0));
}

TEST_F(EncoderTest, IdsAreTakenAsTheyAre) {
  EXPECT_EQ(Must(encoder_.Encode(TokenIds{{3, 0}}, {.word_ids = true}, columns_)).length(), 2);
  EXPECT_THAT(columns_.word_ids, ElementsAre(-1, -1));
  EXPECT_THAT(encoder_.Encode(TokenIds{{4}}, {}, columns_), IsInvalid("id 4"));
}

TEST_F(EncoderTest, OffsetsComeInTheUnitAskedFor) {
  EXPECT_THAT(Tokens(*tokenizer_, "🙂a", {.offset_unit = OffsetUnit::kUtf16Units}),
              ElementsAre("🙂@0-2", "a@2-3"));
  EXPECT_THAT(Tokens(*tokenizer_, "🙂a", {.offset_unit = OffsetUnit::kUtf8Bytes}),
              ElementsAre("🙂@0-4", "a@4-5"));
}

TEST_F(EncoderTest, ABadInputIsNamedAndLeavesTheColumnsAsTheyWere) {
  const EncodeOptions options{.offsets = true, .tokens = true};
  ASSERT_OK(encoder_.Encode("b", options, columns_));
  EXPECT_THAT(encoder_.Encode(TextPair{"a", "ab\xFF"}, options, columns_),
              IsInvalid("second: the text is not valid UTF-8 at byte 2"));
  EXPECT_THAT(columns_.ids, ElementsAre(1));
  EXPECT_EQ(columns_.offsets.size(), 1);
  EXPECT_EQ(columns_.tokens.joined(), "b");
}

}  // namespace
}  // namespace tokenfeed
