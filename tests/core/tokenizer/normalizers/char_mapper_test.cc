#include "core/tokenizer/normalizers/char_mapper.h"

#include "tests/core/tokenizer/normalizers/normalized.h"
#include "tests/support/status.h"

namespace tokenfeed {
namespace {

namespace spec = normalizer_spec;

TEST(CharMapperTest, LowercaseIgnoresContext) {
  EXPECT_EQ(Normalize(spec::Lowercase{}, "ΑΣ İ\u212AB"),
            (Normalized{"ασ i\u0307kb", {0, 1, 2, 3, 3, 4, 5}}));
  EXPECT_EQ(Normalize(spec::Lowercase{}, "\U00016EA0").text, "\U00016EBB");  // Unicode 17.
}

TEST(CharMapperTest, LowercaseTouchesOnlyCapitalsAtAnyLength) {
  std::string text;
  std::string wanted;
  for (int i = 0; i < 20; ++i) {
    text += "@AZ[`á中";
    wanted += "@az[`á中";
    EXPECT_EQ(Normalize(spec::Lowercase{}, text).text, wanted);
  }
}

TEST(CharMapperTest, NmtDeletesControlsAndUnifiesSpaces) {
  EXPECT_EQ(Normalize(spec::Nmt{}, "\x01x\v\n▁\u009F\u200D"), (Normalized{"x   ", {1, 3, 4, 6}}));
}

TEST(CharMapperTest, StripAccentsDeletesAllMarksAndDecomposesNothing) {
  EXPECT_EQ(Normalize(spec::StripAccents{}, "e\u0301éकि"), (Normalized{"eéक", {0, 2, 3}}));
}

TEST(CharMapperTest, ByteLevelSpellsEachByte) {
  EXPECT_EQ(Normalize(spec::ByteLevel{}, "a é!"), (Normalized{"aĠÃ©!", {0, 1, 2, 2, 3}}));
}

}  // namespace
}  // namespace tokenfeed
