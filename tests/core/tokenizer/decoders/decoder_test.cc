#include "core/tokenizer/decoders/decoder.h"

#include "tests/core/tokenizer/specs.h"

namespace tokenfeed {
namespace {

namespace spec = decoder_spec;
using Decoders = std::optional<std::vector<DecoderSpec>>;
using ::testing::ElementsAre;

// A tokenizer that knows `tokens`, and their ids.
struct Sequence {
  Sequence(Decoders decoders, const Strings& tokens)
      : tokenizer(Compile({.added_tokens = {{.content = "<s>", .special = true}},
                           .vocabulary = VocabularyOf(tokens),
                           .model = model_spec::Unigram{std::vector<double>(tokens.size())},
                           .decoders = std::move(decoders)})) {
    for (const std::string& token : tokens) ids.push_back(*tokenizer->IdOf(token));
  }

  std::string Whole(bool skip_special_tokens = false) const {
    return Must(tokenizer->decoder().Decode(ids, skip_special_tokens));
  }

  // What each id after the first `prompt` gives, and then what the end does.
  Strings Pieces(size_t prompt = 0) const {
    DecodeStream stream(tokenizer->decoder(), false);
    EXPECT_OK(stream.SetPrompt(std::span(ids).first(prompt)));
    Strings pieces;
    for (const TokenId id : std::span(ids).subspan(prompt)) {
      pieces.push_back(Must(stream.Push({&id, 1})));
    }
    pieces.push_back(Must(stream.Finish()));
    return pieces;
  }

  std::shared_ptr<const Tokenizer> tokenizer;
  std::vector<TokenId> ids;
};

Decoders Llama() {
  return {{spec::Replace{{"▁"}, " "}, spec::ByteFallback{}, spec::Fuse{}, spec::Strip{' ', 1, 0}}};
}

TEST(DecoderTest, WithoutADecoderTokensAreJoinedWithSpaces) {
  Sequence sequence(std::nullopt, {"<s>", "a", "b"});
  sequence.ids.push_back(999);
  EXPECT_EQ(sequence.Whole(), "<s> a b");
  EXPECT_EQ(sequence.Whole(true), "a b");
}

TEST(DecoderTest, ByteLevelRepairsOnlyBadSequencesAndWaitsForWholeCharacters) {
  EXPECT_EQ(Sequence({{spec::ByteLevel{}}}, {"Ġa", "Ã", "語"}).Whole(), " a\uFFFD語");
  EXPECT_THAT(Sequence({{spec::ByteLevel{}}}, {"aÃ", "©", "Ã"}).Pieces(),
              ElementsAre("a", "é", "", "\uFFFD"));
}

TEST(DecoderTest, ByteFallbackSpoilsAWholeBadRun) {
  EXPECT_EQ(Sequence(Llama(), {"▁a", "<0x41>", "<0xC3>", "▁b"}).Whole(), "a\uFFFD\uFFFD b");
  EXPECT_THAT(Sequence(Llama(), {"▁a", "<0xC3>", "<0xA9>", "▁b"}).Pieces(),
              ElementsAre("a", "", "é", " b", ""));
}

TEST(DecoderTest, WordPiece) {
  EXPECT_EQ(Sequence({{spec::WordPiece{}}}, {"##a", "##b", "c", "?"}).Whole(), "##ab c?");
}

TEST(DecoderTest, MetaspaceDeletesEveryMarkerInTheFirstToken) {
  EXPECT_EQ(Sequence({{spec::Metaspace{}}}, {"▁a▁b", "▁c"}).Whole(), "ab c");
}

TEST(DecoderTest, Ctc) {
  EXPECT_EQ(Sequence({{spec::Ctc{}}}, {"a", "a", "<pad>", "a", "|", "b"}).Whole(), "aa b");
}

TEST(DecoderTest, StripAppliesToEachTokenUntilTheyAreFused) {
  const spec::Strip strip{'-', 1, 2};
  EXPECT_EQ(Sequence({{strip}}, {"--a-", "-", "b---"}).Whole(), "-ab-");
  EXPECT_THAT(Sequence({{spec::Fuse{}, strip}}, {"--a-", "-", "b---"}).Pieces(),
              ElementsAre("-a", "", "--b-", ""));
}

TEST(DecodeStreamTest, HoldsBackAnUndecidedSuffix) {
  EXPECT_THAT(Sequence({{spec::Bpe{}}}, {"a</w>", "b", "c</w>"}).Pieces(),
              ElementsAre("a", " b", "c", ""));
  EXPECT_THAT(Sequence({{spec::Fuse{}, spec::Replace{{"ab"}, "X"}}}, {"ca", "ba", "c"}).Pieces(),
              ElementsAre("c", "X", "ac", ""));
  EXPECT_THAT(Sequence({{spec::Fuse{}, spec::Replace{{"a+$", true}, "X"}}}, {"ba", "aa"}).Pieces(),
              ElementsAre("", "", "bX"));
}

TEST(DecodeStreamTest, APromptDecidesWhatFollowsButIsNotReturned) {
  EXPECT_THAT(Sequence(Llama(), {"▁a", "▁b"}).Pieces(1), ElementsAre(" b", ""));
  EXPECT_THAT(Sequence(Llama(), {"<0xC3>", "<0xA9>"}).Pieces(1), ElementsAre("é", ""));
  EXPECT_THAT(Sequence({{spec::Fuse{}, spec::Replace{{"x+", true}, "X"}}}, {"a", "b"}).Pieces(1),
              ElementsAre("", "b"));
}

}  // namespace
}  // namespace tokenfeed
