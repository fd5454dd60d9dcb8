#include "core/dataset/record_parser.h"

#include "tests/support/status.h"

namespace tokenfeed {
namespace {

using testing::ElementsAre;

absl::StatusOr<std::vector<std::string>> Texts(const std::string& line,
                                               const Columns& columns = {}) {
  // What follows a line is the next one.
  const std::string padded = line + "\n" + std::string(RecordParser::kPadding, '}');
  StringList texts;
  TF_RETURN_IF_ERROR(
      RecordParser(columns).Parse({padded.data(), line.size()}, Syntax::kJsonLines, texts));
  std::vector<std::string> found;
  found.reserve(texts.size());
  for (size_t i = 0; i < texts.size(); ++i) found.emplace_back(texts[i]);
  return found;
}

TEST(RecordParser, FindsTheColumnsAmongOtherMembers) {
  EXPECT_THAT(Must(Texts(R"( {"m": {"text": [1]}, "n": NaN, "te\u0078t": "\ud83d\ude00\n"} )")),
              ElementsAre("😀\n"));
  EXPECT_THAT(Must(Texts(R"({"text": [1], "text": "later"})")), ElementsAre("later"));
  EXPECT_THAT(Must(Texts(R"({"a": "2", "q": ""})", {Columns::Kind::kPair, "q", "a"})),
              ElementsAre("", "2"));
  EXPECT_THAT(Must(Texts(R"({"a": "2"})", {Columns::Kind::kPair, "a", "a"})),
              ElementsAre("2", "2"));
}

TEST(RecordParser, SaysWhatIsWrong) {
  EXPECT_THAT(Texts(R"({"Text": "a", "id": 1})"), IsInvalid(R"("text"; it has "Text", "id")"));
  EXPECT_THAT(Texts("{}"), IsInvalid("it has none"));
  EXPECT_THAT(Texts(R"({"text": null})"), IsInvalid("not a string"));
  EXPECT_THAT(Texts(R"({"text": "cut of)"), IsInvalid("not closed"));
  EXPECT_THAT(Texts(R"({"text": "\ud83d"})"), IsInvalid("surrogate"));
  EXPECT_THAT(Texts("{\"text\": \"\xE9\"}"), IsInvalid("UTF-8"));
}

TEST(RecordParser, TakesOnlyOneWholeObject) {
  for (const char* line :
       {R"({"text": "a"}{"text": "b"})", R"({"text": "a"},)", R"([{"text": "a"}])", R"("text")",
        R"({"text": "a")", R"({"text": "a", "b": {})", R"({"text": "a", "b": [[})", R"({"text": })",
        R"({"text" "a"})", R"({"text": "a",})", "{", "words"}) {
    EXPECT_THAT(Texts(line), IsInvalid("")) << line;
  }
}

}  // namespace
}  // namespace tokenfeed
