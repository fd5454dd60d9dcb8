// What templates give is compared with jinja2 in tests/parity. These tests are for what jinja2
// lacks.

#include "core/chat/jinja/template.h"

#include <string>

#include "core/chat/jinja/dict.h"
#include "core/chat/jinja/json_reader.h"
#include "tests/support/status.h"

namespace tokenfeed::jinja {
namespace {

// The variable `m` is the JSON, as the content of message 1.
absl::StatusOr<Rendering> Render(const std::string& source, std::string_view json = "[]") {
  TF_ASSIGN_OR_RETURN(const Template compiled, Template::Compile(source));
  Runtime runtime;
  try {
    Dict* const variables = Dict::Make(runtime, 1);
    variables->Set(runtime, Value::Text("m"),
                   JsonReader().Read(runtime, json, {1, Part::kContent}));
    return compiled.Render(runtime, *variables, 1);
  } catch (const Failure& failure) {
    return failure.status();
  }
}

// The text, with what came from the message in guillemets.
std::string Traced(const std::string& source, std::string_view json) {
  const Rendering rendering = Must(Render(source, json));
  std::string traced;
  for (uint32_t start = 0; const Run run : rendering.runs) {
    const std::string bytes = rendering.text.substr(start, run.end - start);
    traced += run.origin.is_message_data() ? "«" + bytes + "»" : bytes;
    start = run.end;
  }
  return traced;
}

TEST(TemplateTest, EveryByteKeepsItsOrigin) {
  constexpr std::string_view kJson = R"([" aß,<c> ", {"k": 1.0}])";
  EXPECT_EQ(Traced("{{ ('x' + m[0] ~ 'y')[1:-1]|trim|upper }}", kJson), "«ASS,<C>»");
  EXPECT_EQ(Traced("{{ ('x' + m[0]).split(',')|join('+') }}", kJson), "x« aß»+«<c> »");
  EXPECT_EQ(Traced("{{ m[0]|replace(',', ';')|e }}", kJson), "« aß;&lt;c&gt; »");
  EXPECT_EQ(Traced("{{ {'a': m[1]}|tojson }} {{ [m[1]] }}", kJson),
            R"({"a": «{"k": 1.0}»} [«{'k': 1.0}»])");
  EXPECT_EQ(Traced("{{ '%s=%s' % (m[1]|items|first) }} {{ '<{}>'.format(m[1].k) }}", kJson),
            "«k»=«1.0» <«1.0»>");
  EXPECT_EQ(Traced("{% macro f(x) %}({{ x[::-1] }}){% endmacro %}{{ f(m[0])[:4] }}", kJson),
            "(« >c»");
}

TEST(TemplateTest, NamesTheLineOfWhatItCannotCompile) {
  EXPECT_THAT(Render("a\r\n\n{% include 'b' %}"),
              IsInvalid("line 3: the statement \"include\" is not supported"));
  EXPECT_THAT(Render("{{ 1 +\n}}"), IsInvalid("line 2: expected an expression, found \"}}\""));
  EXPECT_THAT(Render("{% if a %}\n"),
              IsInvalid("line 1: expected \"endif\", found the template's end"));
  EXPECT_THAT(Render("\n{{ a|urlize }}"),
              IsInvalid("line 2: there is no filter or test \"urlize\""));
  EXPECT_THAT(Render("{% break %}"), IsInvalid("line 1: break and continue belong in a loop"));
  EXPECT_THAT(Render("\n\xFF"), IsInvalid("line 2: it is not valid UTF-8"));
}

TEST(TemplateTest, NamesTheLineOfAMistake) {
  EXPECT_THAT(Render("\n{{ nope.a }}"), IsInvalid("line 2: \"nope\" is undefined"));
  EXPECT_THAT(Render("{{ m.append(1) }}"), IsInvalid("line 1: \"append\" would change a list"));
  EXPECT_THAT(Render("{{ 2 ** 127 }}"), IsInvalid("more than 128 bits"));
}

TEST(TemplateTest, IsBounded) {
  const std::string loop = "{% set n = namespace(s='ab', l=[]) %}{% for i in range(99999) %}";
  EXPECT_THAT(Render(loop + "{{ 'a' in 'b' * 9999 and '' or '' }}{% endfor %}"),
              IsInvalid("steps"));
  EXPECT_THAT(Render(loop + "{% set n.s = n.s + n.s %}{% endfor %}"),
              IsInvalid("bytes in one string"));
  EXPECT_THAT(Render("{{ [1] * 99999999 }}"), IsInvalid("bytes of memory"));
  EXPECT_THAT(Render(loop + "{% set n.l = [n.l] %}{% endfor %}{{ n.l }}"),
              IsInvalid("levels of recursion"));
  EXPECT_THAT(Render("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}"),
              IsInvalid("levels of recursion"));
  EXPECT_THAT(Render("{{ " + std::string(999, '(') + " }}"), IsInvalid("nested more than"));
  EXPECT_THAT(Render("", std::string(999, '[') + std::string(999, ']')),
              IsInvalid("deep in one another"));
}

// Were each step to copy what is there, or to keep what it is done with, these would pass the
// limits.
TEST(TemplateTest, GrowsAStringOrAListInLinearSpace) {
  EXPECT_EQ(Must(Render("{% set n = namespace(s='', l=[]) %}{% for i in range(30000) %}"
                        "{% set n.s = n.s + m[0] + ',' %}{% set n.l = n.l + [i] %}{% endfor %}"
                        "{{ n.s|length }} {{ n.l|length }}",
                        R"(["abc"])"))
                .text,
            "120000 30000");
  EXPECT_OK(Render(
      "{% set s = 'a' * 1000 %}{% for i in range(200) %}{% set t = s * 1000 %}{% endfor %}"));
}

TEST(TemplateTest, ReadsNumbersAsPythonDoes) {
  EXPECT_EQ(Must(Render("{{ m|tojson }}", "[1.0, 1E2, -0, 18446744073709551616, 1e-7]")).text,
            "[1.0, 100.0, 0, 18446744073709551616, 1e-07]");
  EXPECT_EQ(Must(Render("{{ m }}", "[0.50000000000000000000 ]")).text, "[0.5]");
  for (const char* bad : {"", "1", "[01]", "[1] x", "[nul]", R"(["\ud800"])", "[1,]", "{\"a\"}"}) {
    EXPECT_THAT(Render("", bad), IsInvalid("")) << bad;
  }
}

TEST(TemplateTest, TellsWhetherItLoopsOverContent) {
  const auto loops = [](const std::string& body) {
    return Must(Template::Compile("{% macro f(a) %}{% for p in a %}{% endfor %}{% endmacro %}"
                                  "{% set rest = messages[1:] %}{% for m in rest %}" +
                                  body + "{% endfor %}"))
        .loops_over_content();
  };
  EXPECT_TRUE(loops("{% for p in m['content']|list %}{% endfor %}"));
  EXPECT_TRUE(loops("{{ f(m.content) }}"));
  EXPECT_FALSE(loops("{{ m.content }}{{ f(m.tool_calls) }}"));
}

}  // namespace
}  // namespace tokenfeed::jinja
