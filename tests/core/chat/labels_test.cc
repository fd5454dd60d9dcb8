#include "tests/core/chat/rendering.h"
#include "tests/support/status.h"

namespace tokenfeed {
namespace {

std::string Trained(std::string_view source, const std::string& messages,
                    const ChatOptions& options = {}) {
  const RenderedChat chat = Must(Render(source, {messages}, options));
  return Bracketed(chat.text, chat.trained);
}

TEST(LabelsTest, ATurnRunsFromThePromptThroughItsStopToken) {
  EXPECT_EQ(Trained(kUsualTemplate, Talk("uaua")),
            "<user>u0<end> <bot>[a1<end>] <user>u2<end> <bot>[a3<end>] ");
}

TEST(LabelsTest, FollowsTheLossOptionAndTheWeights) {
  EXPECT_EQ(Trained(kUsualTemplate, Talk("aua"), {.loss = ChatLoss::kLastExchange}),
            "<bot>a0<end> <user>u1<end> <bot>[a2<end>] ");
  const std::string weighted =
      R"([{"role": "user"}, {"role": "assistant", "weight": 0}, {"role": "assistant"}])";
  EXPECT_EQ(Trained(kUsualTemplate, weighted), "<user><end> <bot><end> <bot>[<end>] ");
  EXPECT_EQ(Trained(kUsualTemplate, weighted, {.loss = ChatLoss::kAll}),
            "[<user><end> ]<bot><end> [<bot><end> ]");
}

TEST(LabelsTest, SkipsOnlyWholeMarkersOfThePrompt) {
  constexpr std::string_view kSource =
      "{% for m in messages %}{{ m.role }}: {{ m.content + eos_token }}{% endfor %}"
      "{{ 'assistant: <think>' if add_generation_prompt }}";
  EXPECT_EQ(
      Trained(kSource,
              R"([{"role": "user", "content": ""}, {"role": "assistant", "content": "<think>a"},
   {"role": "user", "content": "u"}, {"role": "assistant", "content": "<thin>"}])"),
      "user: <end>assistant: <think>[a<end>]user: u<end>assistant: [<thin><end>]");
}

TEST(LabelsTest, SkipsNoPartOfATagThatIsNoMarker) {
  EXPECT_EQ(
      Trained("{% for m in messages %}<bot>{{ m.content }}<end>{% endfor %}{{ '<bot><plan>' if "
              "add_generation_prompt }}",
              R"([{"role": "user", "content": "u"}, {"role": "assistant", "content": "<div>"}])"),
      "<bot>u<end><bot>[<div><end>]");
}

TEST(LabelsTest, FindsAPromptThatTheLoopWritesAfterAnotherCloser) {
  EXPECT_EQ(
      Trained("{% for m in messages %}<bot>{{ m.content }}{{ '<end>' if loop.last else '<call>' }}"
              "{{ '<bot>' if loop.last and add_generation_prompt }}{% endfor %}",
              Talk("ua")),
      "<bot>u0<call><bot>[a1<end>]");
}

TEST(LabelsTest, WithoutACloserTheNextMarkerStopsATurn) {
  constexpr std::string_view kSource =
      "{% for m in messages %}{{ '<bot>' if m.role == 'assistant' else '<user>' }}{{ m.content }}"
      "{{ '<call>' if m.tool_calls }}{% endfor %}{{ '<bot>' if add_generation_prompt }}";
  EXPECT_EQ(Trained(kSource, Talk("uaua")), "<user>u0<bot>[a1<user>]u2<bot>[a3]");
  EXPECT_EQ(Trained(kSource, Talk("ua"), {.ending = ChatEnding::kGenerationPrompt}),
            "<user>u0<bot>[a1]<bot>");
  EXPECT_EQ(
      Trained(kSource,
              R"([{"role": "user"}, {"role": "assistant", "tool_calls": [1]}, {"role": "tool"}])"),
      "<user><bot>[<call><user>]");
}

TEST(LabelsTest, LeavesOutResultsThatLieWithinATurn) {
  EXPECT_EQ(Trained("{% for m in messages %}{% set i = loop.index %}{% if m.role == 'user' "
                    "%}<user>{{ m.content }}<end>"
                    "{% elif m.role == 'assistant' %}<bot>{{ m.content }}<call>"
                    "{% for k in range(i, messages|length) %}<result>{{ messages[k].content }};{% "
                    "endfor %}<end>"
                    "{% endif %}{% endfor %}{{ '<bot>' if add_generation_prompt }}",
                    Talk("uatt")),
            "<user>u0<end><bot>[a1<call><result>]t2;<result>t3;[<end>]");
}

TEST(LabelsTest, AResultThatIsLookedUpByItsCallLiesOutsideTheTurn) {
  constexpr std::string_view kSource =
      "{% for m in messages %}{% if m.role == 'tool' %}"
      "{% for call in [messages[1].content] %}{% set id = call + '' %}"
      "{% for k in [2] %}<result>{{ messages[k].content }}{% endfor %}{% endfor %}"
      "{% else %}{{ m.content }}<call>{% endif %}{% endfor %}";
  EXPECT_EQ(Trained(kSource, Talk("uat")), "u0<call>[a1<call>]<result>t2");
}

TEST(LabelsTest, FindsTurnsInATextThatWasBuiltByIndex) {
  EXPECT_EQ(Trained("{% set n = namespace(s='') %}{% for i in range(messages|length) %}"
                    "{% set n.s = n.s + messages[i].role + ': ' + messages[i].content + eos_token "
                    "%}{% endfor %}"
                    "{{ n.s }}{{ 'assistant:' if add_generation_prompt }}",
                    Talk("uau")),
            "user: u0<end>assistant:[ a1<end>]user: u2<end>");
}

TEST(LabelsTest, MarksDecideEvenInsideAMacro) {
  constexpr std::string_view kSource =
      "{% macro f(m) %}({% generation %}{{ m.content }}{% endgeneration %}){% endmacro %}"
      "{% for m in messages %}{{ f(m) if m.role == 'assistant' else m.content }}{% endfor %}";
  EXPECT_EQ(Trained(kSource, Talk("uaua")), "u0([a1])u2([a3])");
  EXPECT_EQ(Trained(kSource, Talk("uaua"), {.loss = ChatLoss::kLastExchange}), "u0(a1)u2([a3])");
}

}  // namespace
}  // namespace tokenfeed
