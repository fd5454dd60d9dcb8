#include "core/records/records.h"

#include <string>

#include "absl/strings/str_format.h"
#include "gtest/gtest.h"

namespace tokenfeed {
namespace {

std::string SpellingOf(char byte) {
  if (byte == '"' || byte == '\\') return {'\\', byte};
  if (byte == '\n') return "\\n";
  return static_cast<uint8_t>(byte) < ' ' ? absl::StrFormat("\\u%04x", byte) : std::string(1, byte);
}

TEST(AppendJsonString, SpellsEveryByteAtTheEdgesOfBlocksAndParts) {
  for (const size_t before : {0, 1, 62, 63, 64, 4094, 4095, 4096}) {
    for (int code = 0; code < 256; ++code) {
      const auto byte = static_cast<char>(code);
      const std::string plain(before, 'a');
      std::string out = "[";
      AppendJsonString(absl::StrFormat("%s%c%cz", plain, byte, byte), out);
      ASSERT_EQ(out, absl::StrFormat("[\"%s%s%sz\"", plain, SpellingOf(byte), SpellingOf(byte)));
    }
  }
}

}  // namespace
}  // namespace tokenfeed
