#include "core/text/byte_alphabet.h"

#include "gtest/gtest.h"

namespace tokenfeed::byte_alphabet {
namespace {

TEST(ByteAlphabetTest, SpellsAsGpt2Does) {
  EXPECT_EQ(Spell(" é\n~"), "ĠÃ©Ċ~");
  EXPECT_EQ(CharOf(0), U'Ā');
  EXPECT_EQ(CharOf(0xAD), U'Ń');
}

TEST(ByteAlphabetTest, EveryByteComesBack) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes.push_back(static_cast<char>(byte));
  EXPECT_EQ(Unspell(Spell(bytes)), bytes);
}

TEST(ByteAlphabetTest, OtherCharactersSpellNothing) {
  for (const char32_t code : {U' ', U'\u00AD', U'ń', U'中'}) EXPECT_EQ(ByteOf(code), std::nullopt);
  EXPECT_EQ(Unspell("a b"), std::nullopt);
}

}  // namespace
}  // namespace tokenfeed::byte_alphabet
