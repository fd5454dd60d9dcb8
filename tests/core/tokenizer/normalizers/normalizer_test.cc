#include "core/tokenizer/normalizers/normalizer.h"

#include <algorithm>
#include <array>
#include <random>

#include "core/text/utf8.h"
#include "tests/core/tokenizer/normalizers/normalized.h"
#include "tests/support/status.h"

namespace tokenfeed {
namespace {

namespace spec = normalizer_spec;
using enum spec::UnicodeForm;

bool KeepsSeams(const NormalizerSpec& any) {
  return std::ranges::all_of(Must(CompileNormalizers({&any, 1})), &Normalizer::KeepsSeams);
}

std::string RandomText(std::mt19937& random) {
  constexpr std::array kPieces = {" ",      "\n",     "`",      "A",  "e", "é",   "\u0301",
                                  "\u0323", "\u0600", "\u1B44", "中", "…", "\x01"};
  std::string text;
  for (size_t i = random() % 6; i > 0; --i) text += kPieces[random() % kPieces.size()];
  return text;
}

TEST(NormalizerTest, PassesRunInOrder) {
  const std::vector<NormalizerSpec> specs = {spec::Strip{}, kNfkd, spec::StripAccents{},
                                             spec::Lowercase{}, spec::Prepend{"▁"}};
  EXPECT_EQ(Normalize(Must(CompileNormalizers(specs)), " É™"), (Normalized{"▁etm", {1, 1, 2, 2}}));
}

TEST(NormalizerTest, WhatKeepsSeamsCanRunOnEachSideApart) {
  const std::vector<NormalizerSpec> specs = {
      spec::Bert{},
      spec::Lowercase{},
      spec::Nmt{},
      spec::StripAccents{},
      spec::Strip{},
      spec::Prepend{"▁"},
      kNfc,
      kNfkd,
      spec::Replace{{"``"}, "\""},
      spec::Replace{{" {2,}", true}, " "},
      spec::Replace{{R"(\s+)", true}, " "},
      spec::Precompiled{MakeCharsmap({{"\n", " "}, {"…", "..."}, {"e\u0301", "é"}})}};
  std::mt19937 random(1);
  for (const NormalizerSpec& any : specs) {
    ASSERT_TRUE(KeepsSeams(any)) << any.index();
    const Normalizers passes = Must(CompileNormalizers({&any, 1}));
    for (int round = 0; round < 300; ++round) {
      const std::string left = RandomText(random) + "of";
      const std::string right = " be" + RandomText(random);
      Normalized joined = Normalize(passes, left);
      const Normalized rest = Normalize(passes, right, /*continues=*/true);
      ASSERT_TRUE(joined.text.ends_with("f") && rest.text.starts_with(" b"));
      joined.text += rest.text;
      for (const int source : rest.sources)
        joined.sources.push_back(source + static_cast<int>(utf8::CountChars(left)));
      ASSERT_EQ(joined, Normalize(passes, left + right));
    }
  }
}

TEST(NormalizerTest, WhatMayChangeASeamSaysSo) {
  EXPECT_FALSE(KeepsSeams(spec::ByteLevel{}));
  EXPECT_FALSE(KeepsSeams(spec::Replace{{" "}, "▁"}));
  EXPECT_FALSE(KeepsSeams(spec::Replace{{"f t"}, ""}));
  EXPECT_FALSE(KeepsSeams(spec::Replace{{"^ ", true}, ""}));
  EXPECT_FALSE(KeepsSeams(spec::Precompiled{MakeCharsmap({{"t", "T"}})}));
}

}  // namespace
}  // namespace tokenfeed
