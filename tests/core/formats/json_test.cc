#include "core/formats/json.h"

#include <string>

#include "tests/support/status.h"

namespace tokenfeed {
namespace {

absl::Status Parse(const std::string& text) {
  return ParseJson(text, [](const JsonObject&) {});
}

TEST(Json, ReadsValuesAndTakesTheLaterOfTwoKeys) {
  EXPECT_OK(ParseJson(R"({"n": 1, "n": 2 , "s": "\u00e9", "b": true, "z": null, "x": NaN})",
                      [](const JsonObject& root) {
                        EXPECT_EQ(root["n"].Uint(), 2);
                        EXPECT_EQ(root["s"].Char(), U'é');
                        EXPECT_TRUE(root["b"].Bool());
                        EXPECT_TRUE(root["z"].BoolOr(true));
                        EXPECT_EQ(root["x"].AsNumber(), std::nullopt);
                      }));
}

TEST(Json, KeepsTheFirstErrorWithItsPlaceAndStops) {
  int visits = 0;
  const auto read = [&](const JsonObject& root) {
    root["list"].ForEachItem([&](const Json& item) {
      ++visits;
      item.Object()["a b"].Uint();
    });
    root["absent"].String();
  };
  EXPECT_THAT(ParseJson(R"({"list": [{"a b": 1}, {"a b": -1}, 3]})", read),
              IsInvalid(R"(list[1]["a b"]: expected a whole number, found "-1")"));
  EXPECT_EQ(visits, 2);
}

TEST(Json, KnowsAFileThatIsCutOffAnywhere) {
  const std::string text = R"({"a": {"é\"": [1, {"c": null}]}, "b": {}, "c": "}"})";
  ASSERT_OK(Parse(text));
  for (size_t size = 1; size < text.size(); ++size) {
    EXPECT_THAT(Parse(text.substr(0, size)), IsInvalid("cut off")) << text.substr(0, size);
  }
}

TEST(Json, RefusesWhatIsNotOneObject) {
  EXPECT_THAT(Parse("[1]"), IsInvalid("expected a JSON object"));
  EXPECT_THAT(Parse("{} {}"), IsInvalid("more after the closing brace"));
  EXPECT_THAT(Parse(R"({"a" 1})"), IsInvalid("not valid JSON"));
  EXPECT_THAT(Parse("{\"a\": \"\xFF\"}"), IsInvalid("UTF-8"));
}

TEST(Json, SkipsDeepNestingWithoutRecursion) {
  EXPECT_OK(Parse(R"({"a": )" + std::string(500'000, '[') + std::string(500'000, ']') + "}"));
}

}  // namespace
}  // namespace tokenfeed
