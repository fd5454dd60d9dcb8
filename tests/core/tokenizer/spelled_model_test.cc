#include "core/tokenizer/spelled_model.h"

#include "tests/core/tokenizer/specs.h"

namespace tokenfeed {
namespace {

using ::testing::ElementsAre;

TEST(SpelledModelTest, UntrustedTextYieldsNoSpecialTokenButTheUnknownOne) {
  TokenizerSpec spec =
      BpeSpec({"?", "<", "s", ">", "§"}, {{"<", "s"}, {"<s", ">"}}, {.unk_token = "?"});
  spec.added_tokens = {{.content = "<s>", .special = true},
                       {.content = "§", .special = true},
                       {.content = "?", .special = true}};
  const auto tokenizer = Compile(std::move(spec));
  EXPECT_THAT(Tokens(*tokenizer, "<s>", {.split_special_tokens = true}), ElementsAre("<s>@0-3"));
  EXPECT_THAT(Tokens(*tokenizer, Segments{{{.text = "<s>§x", .untrusted = true}}}),
              ElementsAre("<@0-1", "s@1-2", ">@2-3", "?@3-4", "?@4-5"));
}

}  // namespace
}  // namespace tokenfeed
