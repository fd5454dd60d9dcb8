#include "core/tokenizer/template.h"

#include <string>
#include <vector>

#include "tests/support/status.h"

namespace tokenfeed {
namespace {

namespace spec = post_processor_spec;
using Kind = TemplateItem::Kind;

std::string Show(const std::vector<PostProcessorSpec>& steps, bool pair, bool add_specials = true) {
  const Template form = Must(Template::Compile(steps, pair, add_specials));
  std::string text;
  for (const TemplateItem& item : form.items()) {
    const std::string name = item.kind == Kind::kFirst ? "A" : "B";
    text +=
        absl::StrFormat("%s:%d ", item.kind == Kind::kSpecial ? item.token : name, item.type_id);
  }
  return text;
}

TEST(TemplateTest, WithoutAPostProcessorTheTextsAreJoined) {
  EXPECT_EQ(Show({}, false), "A:0 ");
  EXPECT_EQ(Show({}, true), "A:0 B:1 ");
}

TEST(TemplateTest, Bert) {
  const spec::Bert bert{{"cls", 1}, {"sep", 2}};
  EXPECT_EQ(Show({bert}, true), "cls:0 A:0 sep:0 B:1 sep:1 ");
  EXPECT_EQ(Show({bert}, true, false), "A:0 B:1 ");
}

TEST(TemplateTest, RobertaHasOneType) {
  const spec::Roberta roberta{{"s", 1}, {"e", 2}};
  EXPECT_EQ(Show({roberta}, true), "s:0 A:0 e:0 e:0 B:0 e:0 ");
  EXPECT_EQ(Show({roberta}, true, false), "A:0 B:0 ");
}

TEST(TemplateTest, ATemplateMayReorderAndRetype) {
  const spec::Template form{{{Kind::kFirst, 3}},
                            {{Kind::kSecond, 2}, {Kind::kSpecial, 5, 9, "x"}, {Kind::kFirst, 1}}};
  EXPECT_EQ(Show({spec::ByteLevel{}, form}, false), "A:3 ");
  EXPECT_EQ(Show({form}, true), "B:2 x:5 A:1 ");
  EXPECT_EQ(Show({form}, true, false), "B:2 A:1 ");
}

TEST(TemplateTest, ATemplateThatWouldLoseATextIsRefused) {
  const std::vector<PostProcessorSpec> steps = {
      spec::Template{{{Kind::kSecond, 0}}, {{Kind::kFirst, 0}}}};
  EXPECT_THAT(Template::Compile(steps, true, true), IsInvalid("exactly once"));
  EXPECT_THAT(Template::Compile(steps, false, true), IsInvalid("$B"));
}

}  // namespace
}  // namespace tokenfeed
