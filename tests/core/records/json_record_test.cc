#include "core/records/json_record.h"

#include "core/base/status.h"
#include "tests/support/status.h"

namespace tokenfeed {
namespace {

using testing::ElementsAre;

// Each value, after a letter for its kind unless it is a text.
absl::StatusOr<std::vector<std::string>> Texts(const std::string& line,
                                               const std::vector<Key>& keys = {{"text"}}) {
  // What follows a line is the next one.
  const std::string padded = line + "\n" + std::string(JsonRecordParser::kPadding, '}');
  Records records;
  TF_RETURN_IF_ERROR(JsonRecordParser(keys).Parse({padded.data(), line.size()}, records));
  records.End({});
  std::vector<std::string> found(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    const Records::Value value = records.value(0, i);
    if (!value.is_text()) found[i] = value.kind == Records::Kind::kNull ? "N" : "J";
    found[i] += value.bytes;
  }
  return found;
}

TEST(JsonRecordParser, FindsTheColumnsAmongOtherMembers) {
  EXPECT_THAT(Must(Texts(R"( {"m": {"text": [1]}, "n": NaN, "te\u0078t": "\ud83d\ude00\n"} )")),
              ElementsAre("😀\n"));
  EXPECT_THAT(Must(Texts(R"({"text": [1], "text": "later"})")), ElementsAre("later"));
  EXPECT_THAT(Must(Texts(R"({"a": "2", "q": ""})", {{"q"}, {"a"}})), ElementsAre("", "2"));
  EXPECT_THAT(Must(Texts(R"({"a": "2"})", {{"a"}, {"a"}})), ElementsAre("2", "2"));
}

TEST(JsonRecordParser, GivesOtherValuesAsJson) {
  EXPECT_THAT(
      Must(Texts(R"({"a": [1, "x"], "b": null, "c": NaN})", {{"a"}, {"b"}, {"c"}, {"d", false}})),
      ElementsAre(R"(J[1, "x"])", "N", "N", "N"));
}

TEST(JsonRecordParser, FindsANestedKeyUnlessAMemberHasTheWholeName) {
  EXPECT_THAT(Must(Texts(R"({"m": {"n": {"t": "deep"}}})", {{"m.n.t"}})), ElementsAre("deep"));
  EXPECT_THAT(Must(Texts(R"({"m": {"t": "inner"}, "m.t": "own"})", {{"m.t"}})), ElementsAre("own"));
  EXPECT_THAT(Texts(R"({"m": {"u": 1}})", {{"m.t"}}), IsInvalid(R"(no key "m.t")"));
}

TEST(JsonRecordParser, SaysWhatIsWrong) {
  EXPECT_THAT(Texts(R"({"Text": "a", "id": 1})"), IsInvalid(R"("text"; it has "Text", "id")"));
  EXPECT_THAT(Texts("{}"), IsInvalid("it has none"));
  EXPECT_THAT(Texts(R"({"text": "cut of)"), IsInvalid("not closed"));
  EXPECT_THAT(Texts(R"({"text": "\ud83d"})"), IsInvalid("surrogate"));
  EXPECT_THAT(Texts("{\"text\": \"\xE9\"}"), IsInvalid("UTF-8"));
}

TEST(JsonRecordParser, TakesOnlyOneWholeObject) {
  for (const char* line :
       {R"({"text": "a"}{"text": "b"})", R"({"text": "a"},)", R"([{"text": "a"}])", R"("text")",
        R"({"text": "a")", R"({"text": "a", "b": {})", R"({"text": "a", "b": [[})",
        R"({"text" "a"})", R"({"text": "a",})", "{", "words"}) {
    EXPECT_THAT(Texts(line), IsInvalid("")) << line;
  }
}

}  // namespace
}  // namespace tokenfeed
