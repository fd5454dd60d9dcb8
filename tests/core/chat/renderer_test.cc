#include "tests/core/chat/rendering.h"
#include "tests/support/status.h"

namespace tokenfeed {
namespace {

using testing::ElementsAre;

TEST(RendererTest, GivesMessagesAndVariablesAsTransformersDoes) {
  const Chat chat{R"([{"a": null, "reasoning": "r"}])", "[]", R"({"x": 1})"};
  EXPECT_EQ(Must(Render("{{ messages }} {{ tools }} {{ documents }} {{ x }}{{ y }}{{ eos_token }}",
                        chat, {.variables = R"({"x": 2, "y": 3})"}))
                .text,
            "[{'thinking': 'r', 'reasoning': 'r', 'reasoning_content': 'r'}] [] None 13<end>");
}

TEST(RendererTest, SaysWhatIsWrongWithAChat) {
  const std::string talk = Talk("u");
  EXPECT_THAT(Render("", {"[]"}), IsInvalid("it has no messages"));
  EXPECT_THAT(Render("", {"{}"}), IsInvalid("messages_json: it must be an array"));
  EXPECT_THAT(Render("", {"[{}, 1]"}), IsInvalid("message 1 is not a JSON object"));
  EXPECT_THAT(Render("", {talk, "["}), IsInvalid("tools_json: it is not one whole"));
  EXPECT_THAT(Render("", {talk, "", R"({"tools": []})"}), IsInvalid("set by tools_json"));
  EXPECT_THAT(Render("", {R"([{"role": "user<end>"}])"}), IsInvalid("spells a token"));
  EXPECT_THAT(Render("{{ raise_exception('No') }}", {talk}), IsInvalid("template refuses it: No"));
  EXPECT_THAT(Render("", {talk}, {.untrusted_roles = {"user,tool"}}), IsInvalid("not one role"));
  EXPECT_THAT(Render("", {talk}, {.now = 1'700'000'000'000}), IsInvalid("in seconds"));
}

TEST(RendererTest, ContinuesTheFinalMessage) {
  const ChatOptions options{.ending = ChatEnding::kContinueFinalMessage};
  const RenderedChat chat = Must(Render(kUsualTemplate, {Talk("ua")}, options));
  EXPECT_EQ(Bracketed(chat.text, chat.trained), "<user>u0<end> <bot>[a1]");
  EXPECT_THAT(chat.warnings, ElementsAre());
  EXPECT_THAT(Render("{{ messages[0].content }}", {Talk("ua")}, options),
              IsInvalid("cannot be continued"));
}

TEST(RendererTest, DistrustsAllOfAMessageButAPlainRole) {
  const RenderedChat chat = Must(Render(
      "{% for m in messages %}<{{ m.role }}>{{ m.content|tojson }}{% endfor %}",
      {R"([{"role": "User", "content": {"k": 1}}, {"role": "assistant", "content": 2}, {"role": "end><x", "content": 3}])"},
      {.untrusted_roles = {"user"}}));
  EXPECT_EQ(Bracketed(chat.text, chat.untrusted), R"(<User>[{"k": 1}]<assistant>2<[end><x]>[3])");
}

TEST(RendererTest, DropsTheFewestOldestExchanges) {
  constexpr std::string_view kSource = "{{ messages|join(attribute='content') }}";
  const auto fit = [&](uint32_t most) {
    return Render(kSource, {Talk("suatauau")}, {.max_tokens = most});
  };
  EXPECT_THAT(Must(fit(16)).dropped_messages, ElementsAre());
  EXPECT_THAT(Must(fit(15)).dropped_messages, ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(Must(fit(8)).text, "s0u5a6u7");
  EXPECT_EQ(Must(fit(7)).text, "s0u7");
  EXPECT_THAT(fit(3), IsInvalid("max_tokens is 3, but"));
}

TEST(RendererTest, CountsAMessageWithItsMarkersEvenOutsideTheLoop) {
  const RenderedChat chat =
      Must(Render("<user>{{ messages[0].content }}<end>{{ tools }}{% for m in messages[1:] %}({{ "
                  "m.content }}){% endfor %}>",
                  {Talk("sua"), "[{}]"}));
  std::vector<Span> bytes(chat.text.size());
  for (uint32_t i = 0; i < bytes.size(); ++i) bytes[i] = {i, i + 1};
  EXPECT_THAT(chat.CountByMessage(bytes), ElementsAre(13, 4, 4));
}

TEST(RendererTest, WarnsOfWhatATrainerWouldMiss) {
  const Chat chat{
      R"([{"role": "system", "content": "s"}, {"role": "user", "content": "<bot>", "weight": 0.5},
                      {"role": "assistant", "content": [{"text": "a"}], "tool_calls": [{}]}])",
      "[{}]"};
  EXPECT_THAT(
      Must(Render("{% for m in messages[1:] %}{{ m.content }}{% endfor %}", chat)).warnings,
      ElementsAre("message 0: the template ignored its content",
                  "message 1: its weight is neither 0 nor 1, and counts as 1",
                  testing::StartsWith("message 1: its text spells the marker \"<bot>\""),
                  "message 2: the template ignored its tool calls",
                  testing::StartsWith("message 2: the template takes no content parts"),
                  "message 2: its turn has no stop token", "the template ignored the tools"));
  EXPECT_THAT(Must(Render(kUsualTemplate, {Talk("u")})).warnings,
              ElementsAre("nothing is trained"));
  EXPECT_THAT(Must(Render(kUsualTemplate, {Talk("ua")})).warnings, ElementsAre());
}

TEST(RendererTest, WarnsOfReasoningThatTheLastExchangeLoses) {
  const std::string thinks =
      R"({"role": "user"}, {"role": "assistant", "reasoning": "r", "content": ")" +
      std::string(40, 'r') + R"(|a"})";
  const std::string_view source =
      "{% for m in messages %}{{ (m.content or '').split('|')[-1] }}<end>{% endfor %}";
  EXPECT_THAT(Must(Render(source, {"[" + thinks + "," + thinks + "]"})).warnings,
              ElementsAre("message 3: the template left out 41 bytes of its content",
                          "message 3: the template ignored its reasoning"));
}

TEST(RendererTest, WarnsOfMessagesInAnotherFormat) {
  EXPECT_THAT(
      Must(
          Render("",
                 {R"([{"from": "human"}, {"role": "assistant", "function_call": {"name": "f"}}])"}))
          .warnings,
      ElementsAre("message 0: it has no role", testing::StartsWith("message 1: its function_call"),
                  "nothing is trained"));
}

}  // namespace
}  // namespace tokenfeed
