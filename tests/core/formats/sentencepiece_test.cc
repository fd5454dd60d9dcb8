#include "core/formats/sentencepiece.h"

#include <vector>

#include "core/formats/sentencepiece_proto.h"
#include "core/tokenizer/decoders/decoder.h"
#include "core/tokenizer/encoder.h"
#include "tests/core/formats/reading.h"
#include "tests/core/formats/sentencepiece_model.h"
#include "tests/core/solo_encoder.h"

namespace tokenfeed {
namespace {

class Loaded {
 public:
  explicit Loaded(const std::string& model, const std::string& config = "{}")
      : tokenizer_(Must(Tokenizer::Create(
            Must(ReadFolder({{"spiece.model", model}, {"tokenizer_config.json", config}}))))) {}

  const Tokenizer* operator->() const { return tokenizer_.get(); }

  // The pieces, with spaces between them.
  std::string Split(std::string_view text) const {
    TokenColumns columns;
    EXPECT_OK(SoloEncoder(*tokenizer_, 1 << 16).Encode(text, {.offsets = true}, columns));
    std::string pieces;
    for (const TokenId id : columns.ids)
      pieces.append(pieces.empty() ? "" : " ").append(*tokenizer_->TokenOf(id));
    return pieces;
  }

  std::string Decode(const std::vector<TokenId>& ids) const {
    return Must(tokenizer_->decoder().Decode(ids, /*skip_special_tokens=*/true));
  }

 private:
  std::shared_ptr<const Tokenizer> tokenizer_;
};

const std::vector<SentencePieceProto::Piece> kLetters = {
    {"▁", -1}, {"a", -1}, {"b", -1}, {"▁a", -1}};

TEST(SentencePiece, FollowsTheWhitespaceOptions) {
  for (const std::string& type : {kUnigram, kBpe}) {
    EXPECT_EQ(Loaded(ModelOf(kLetters, type)).Split("  a  b ▁ "), "▁a ▁ b");
    EXPECT_EQ(Loaded(ModelOf(kLetters, type)).Split("  "), "");
    EXPECT_EQ(Loaded(ModelOf(kLetters, type, kNoDummyPrefix)).Split(" a"), "a");
    EXPECT_EQ(Loaded(ModelOf(kLetters, type, kKeepWhitespace)).Split(" a "), "▁ ▁a ▁");
    EXPECT_EQ(Loaded(ModelOf(kLetters, type + Number(24, 1))).Split(" a  "), "a ▁");
  }
}

TEST(SentencePiece, NeverMatchesControlOrUnusedPieces) {
  for (const std::string& type : {kUnigram, kBpe}) {
    const Loaded model(ModelOf({{"s", -1}, {"|", 0, Type::kControl}, {"sss", 0, Type::kUnused}},
                               type, kNoDummyPrefix));
    EXPECT_EQ(model.Split("<s>|sss|"), "<unk> s <unk> s s s <unk>");
    EXPECT_EQ(model->info().vocab_size, 6);
    EXPECT_EQ(model->info().eos_id, 2);
    EXPECT_EQ(model->info().special_tokens.at("|"), 4);
  }
}

TEST(SentencePiece, KeepsUserDefinedSymbolsWhole) {
  const std::vector<SentencePieceProto::Piece> pieces = {
      {"a", -9}, {"b", -9}, {"ab", -1}, {"bb", 0, Type::kUserDefined}, {"abb", -20}};
  EXPECT_EQ(Loaded(ModelOf(pieces, kBpe, kNoDummyPrefix)).Split("abbab"), "a bb ab");
  EXPECT_EQ(Loaded(ModelOf(pieces, kUnigram, kNoDummyPrefix)).Split("abb"), "a bb");
}

TEST(SentencePiece, MergesTheHighestScoreAndThenTheLeftmost) {
  const auto split = [](float ab, float ba) {
    return Loaded(ModelOf({{"a"}, {"b"}, {"ba", ba}, {"ab", ab}}, kBpe, kNoDummyPrefix))
        .Split("aba");
  };
  EXPECT_EQ(split(-2, -1), "a ba");
  EXPECT_EQ(split(-1, -1), "ab a");
}

TEST(SentencePiece, SumsScoresAsFloats) {
  // Two pieces beat one by 2^-17, which a float near 1,000 cannot tell.
  const Loaded model(
      ModelOf({{"x", -1000}, {"a", -1}, {"aa", -2 - 0x1p-17F}}, kUnigram, kNoDummyPrefix));
  EXPECT_EQ(model.Split("aa"), "a a");
  EXPECT_EQ(model.Split("xaa"), "x aa");
}

TEST(SentencePiece, DecodesLeadingSpacesAndUnknownsAsTheLibraryDoes) {
  const std::vector<TokenId> ids = {1, 3, 6, 6, 0, 2};
  EXPECT_EQ(Loaded(ModelOf(kLetters, kUnigram)).Decode(ids), "a a ⁇ ");
  EXPECT_EQ(Loaded(ModelOf(kLetters, Bytes(44, "?"), kKeepWhitespace)).Decode(ids), " a a?");
  EXPECT_EQ(Loaded(ModelOf(kLetters, kBpe, kKeepWhitespace + kNoDummyPrefix)).Decode(ids),
            "  a a ⁇ ");
}

TEST(SentencePiece, FallsBackOnBytes) {
  std::vector<std::string> names;
  names.reserve(256);
  for (int byte = 0; byte < 256; ++byte) names.push_back(absl::StrFormat("<0x%02X>", byte));
  std::vector<SentencePieceProto::Piece> pieces;
  pieces.reserve(names.size());
  for (const std::string& name : names) pieces.push_back({name, 0, Type::kByte});
  const Loaded model(ModelOf(pieces, Number(35, 1), kNoDummyPrefix));
  EXPECT_EQ(model.Split("é"), "<0xC3> <0xA9>");
  EXPECT_EQ(model.Decode({3 + 0xE2, 3 + 0x96, 3 + 0xC3, 3 + 0xA9}), "��é");
  EXPECT_EQ(model.Decode({3 + 0xC3, /*</s>*/ 2, 3 + 0xA9}), "��");

  DecodeStream stream(model->decoder(), /*skip_special_tokens=*/true);
  EXPECT_EQ(Must(stream.Push(std::vector<TokenId>{3 + 'a', 3 + 0xC3})), "a");
  EXPECT_EQ(Must(stream.Push(std::vector<TokenId>{3 + 0xA9})), "é");
}

TEST(SentencePiece, TakesAFrameAndFurtherTokensFromItsConfiguration) {
  const Loaded model(ModelOf(kLetters, kBpe), R"({"add_bos_token": true, "added_tokens_decoder": {
      "1": {"content": "<s>", "special": true}, "7": {"content": "<new>", "special": true}}})");
  EXPECT_EQ(model.Split("<new><s>"), "<new> ▁ <unk>");
  EXPECT_EQ(model->FrameFor(/*pair=*/false, /*add_special_tokens=*/true).special_count(), 1);
}

TEST(SentencePiece, NamesWhatItDoesNotSupport) {
  const auto read = [](const std::string& model) { return ReadFolder({{"a.model", model}}); };
  EXPECT_THAT(read(ModelOf(kLetters, Number(3, 4))), IsInvalid("a.model: model_type"));
  EXPECT_THAT(read(ModelOf(kLetters, kBpe, Number(5, 0))), IsInvalid("escape_whitespaces"));
  EXPECT_THAT(read(ModelOf(kLetters, kBpe) + Bytes(5, Bytes(2, "x"))),
              IsInvalid("denormalization"));
  EXPECT_THAT(read(ModelOf({{"a"}, {"aa", 0, Type::kUnused}}, kBpe)),
              IsInvalid("unused BPE piece"));
  EXPECT_THAT(read(ModelOf({{"a"}, {"ab"}}, kBpe)), IsInvalid("character that is no piece"));
  EXPECT_THAT(read(ModelOf({{"a"}, {"a"}}, kBpe)), IsInvalid("repeated"));
  EXPECT_THAT(read(ModelOf(kLetters, Number(35, 1))), IsInvalid("byte_fallback"));
}

TEST(SentencePiece, KnowsAFileThatIsCutOffAnywhere) {
  const std::string model = ModelOf(kLetters, kBpe, kNoDummyPrefix);
  for (size_t size = 1; size < model.size(); ++size) {
    EXPECT_THAT(SentencePieceProto::Parse(model.substr(0, size)), IsInvalid("cut off")) << size;
  }
}

}  // namespace
}  // namespace tokenfeed
