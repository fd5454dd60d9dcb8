#include "tests/core/chat/rendering.h"
#include "tests/support/status.h"

namespace tokenfeed {
namespace {

absl::StatusOr<RenderedChat> Adapt(std::string_view source, const Chat& chat) {
  return Render(source, chat, {.dialect = ChatDialect::kOpenAi});
}

TEST(OpenAiTest, GivesContentInTheFormThatTheTemplateTakes) {
  const Chat chat{
      R"([{"role": "user", "content": [{"type": "text", "text": "a"}, {"type": "input_text", "text": "b"}]},
                      {"role": "assistant", "content": null}, {"role": "tool", "content": "c"}])"};
  EXPECT_EQ(Must(Adapt("{{ messages|map(attribute='content')|list }}", chat)).text,
            R"(['a\nb', '', 'c'])");
  EXPECT_EQ(
      Must(Adapt("{% for m in messages %}{% for p in m.content %}{{ p }}{% endfor %};{% endfor %}",
                 chat))
          .text,
      "{'type': 'text', 'text': 'a'}{'type': 'text', 'text': 'b'};;c;");
  EXPECT_THAT(Adapt("", {R"([{"role": "user", "content": [{"type": "image_url"}]}])"}),
              IsInvalid("not text"));
}

TEST(OpenAiTest, ParsesArgumentsAndWarnsOfBadOnes) {
  const RenderedChat chat = Must(Adapt(
      "{{ messages[0].tool_calls|map(attribute='function.arguments')|list }} {{ messages[1] }}",
      {R"([{"role": "assistant", "tool_calls": [{"function": {"arguments": "{\"a\": 2.0}"}}, {"function": {"arguments": "{"}}]},
           {"role": "assistant", "tool_calls": []}])"}));
  EXPECT_EQ(chat.text, "[{'a': 2.0}, {}] {'role': 'assistant', 'content': ''}");
  EXPECT_THAT(chat.warnings, testing::Contains(testing::HasSubstr("became {}")));
}

TEST(OpenAiTest, PutsACallsMembersInPydanticsOrder) {
  const Chat chat{
      R"([{"role": "assistant", "tool_calls": [{"type": "function", "index": 0, "function": {"name": "f", "arguments": "{}"}, "id": "a"}]}])"};
  EXPECT_EQ(Must(Adapt("{{ messages[0].tool_calls[0]|tojson }}", chat)).text,
            R"({"id": "a", "function": {"arguments": {}, "name": "f"}, "type": "function"})");
}

TEST(OpenAiTest, LeavesOutTheBillingLineAndNullTextAndNamesAToolReference) {
  const Chat chat{
      R"([{"role": "system", "content": ["x-anthropic-billing-header: 1", "x-anthropic-billing-header: 2\na"]},
      {"role": "tool", "content": [{"type": "text", "text": null}, {"type": "tool_reference", "name": "f"}]}])"};
  EXPECT_EQ(Must(Adapt("{{ messages|map(attribute='content')|list }}", chat)).text, "['a', 'f']");
}

TEST(OpenAiTest, PutsToolsInPydanticsOrder) {
  EXPECT_EQ(
      Must(Adapt("{{ tools|tojson }}",
                 {Talk("u"), R"([{"function": {"parameters": {}, "x": 1, "name": "f"}}])"}))
          .text,
      R"([{"type": "function", "function": {"name": "f", "description": null, "parameters": {}}}])");
}

TEST(OpenAiTest, MergesADeveloperIntoTheSystemUnlessTheTemplateKnowsOne) {
  const std::string source = "{% for m in messages %}{{ m.role }}={{ m.content }};{% endfor %}";
  EXPECT_EQ(Must(Adapt(source, {Talk("sud")})).text, "system=s0\n\nd2;user=u1;");
  EXPECT_EQ(Must(Adapt(source + "{# 'developer' #}", {Talk("sud")})).text,
            "system=s0;user=u1;developer=d2;");
}

}  // namespace
}  // namespace tokenfeed
