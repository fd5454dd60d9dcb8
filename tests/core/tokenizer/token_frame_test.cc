#include "core/tokenizer/token_frame.h"

#include <string>
#include <vector>

#include "tests/support/status.h"

namespace tokenfeed {
namespace {

namespace spec = post_processor_spec;
using Kind = FrameItem::Kind;

std::string Show(const std::vector<PostProcessorSpec>& steps, bool pair, bool add_specials = true) {
  const TokenFrame frame = Must(TokenFrame::Compile(steps, pair, add_specials));
  std::string text;
  for (const FrameItem& item : frame.items()) {
    const std::string name = item.kind == Kind::kFirst ? "A" : "B";
    text +=
        absl::StrFormat("%s:%d ", item.kind == Kind::kSpecial ? item.token : name, item.type_id);
  }
  return text;
}

TEST(TokenFrameTest, WithoutAPostProcessorTheTextsAreJoined) {
  EXPECT_EQ(Show({}, false), "A:0 ");
  EXPECT_EQ(Show({}, true), "A:0 B:1 ");
}

TEST(TokenFrameTest, Bert) {
  const spec::Bert bert{{"cls", 1}, {"sep", 2}};
  EXPECT_EQ(Show({bert}, true), "cls:0 A:0 sep:0 B:1 sep:1 ");
  EXPECT_EQ(Show({bert}, true, false), "A:0 B:1 ");
}

TEST(TokenFrameTest, RobertaHasOneType) {
  const spec::Roberta roberta{{"s", 1}, {"e", 2}};
  EXPECT_EQ(Show({roberta}, true), "s:0 A:0 e:0 e:0 B:0 e:0 ");
  EXPECT_EQ(Show({roberta}, true, false), "A:0 B:0 ");
}

TEST(TokenFrameTest, ATemplateProcessingMayReorderAndRetype) {
  const spec::Template processing{
      {{Kind::kFirst, 3}}, {{Kind::kSecond, 2}, {Kind::kSpecial, 5, 9, "x"}, {Kind::kFirst, 1}}};
  EXPECT_EQ(Show({spec::ByteLevel{}, processing}, false), "A:3 ");
  EXPECT_EQ(Show({processing}, true), "B:2 x:5 A:1 ");
  EXPECT_EQ(Show({processing}, true, false), "B:2 A:1 ");
}

TEST(TokenFrameTest, ATemplateProcessingThatWouldLoseATextIsRefused) {
  const std::vector<PostProcessorSpec> steps = {
      spec::Template{{{Kind::kSecond, 0}}, {{Kind::kFirst, 0}}}};
  EXPECT_THAT(TokenFrame::Compile(steps, true, true), IsInvalid("exactly once"));
  EXPECT_THAT(TokenFrame::Compile(steps, false, true), IsInvalid("$B"));
}

}  // namespace
}  // namespace tokenfeed
