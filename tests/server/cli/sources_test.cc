#include "server/cli/sources.h"

#include "tests/support/files.h"
#include "tests/support/status.h"

namespace tokenfeed::server {
namespace {

using Flags = std::vector<std::string>;

TEST(ParseSources, TakesANameBeforeTheFirstEqualsSignUnlessItIsAPath) {
  const TempFolder folder;
  const std::string path = folder.Write("lr=3/tokenizer.json", "");
  EXPECT_THAT(Must(ParseSources(Flags{"org/model@v1", "a=b=c", path})),
              testing::ElementsAre(TokenizerSource{"org/model@v1", "org/model@v1"},
                                   TokenizerSource{"a", "b=c"}, TokenizerSource{path, path}));
}

TEST(ParseSources, RefusesAMissingOrRepeatedName) {
  EXPECT_THAT(ParseSources(Flags{"=a"}), IsInvalid("[NAME=]SOURCE"));
  EXPECT_THAT(ParseSources(Flags{"a="}), IsInvalid("[NAME=]SOURCE"));
  EXPECT_THAT(ParseSources(Flags{"a=b", "a"}), IsInvalid("two tokenizers are named \"a\""));
}

TEST(AssignChatTemplates, ANameIsATokenizersOrElseATemplates) {
  using Files = std::map<std::string, std::string>;
  std::vector sources = Must(ParseSources(Flags{"a", "b"}));
  ASSERT_OK(AssignChatTemplates(Flags{"b=own", "all", "terse=named"}, sources));
  EXPECT_EQ(sources[0].chat_templates, (Files{{"default", "all"}, {"terse", "named"}}));
  EXPECT_EQ(sources[1].chat_templates, (Files{{"default", "own"}, {"terse", "named"}}));
}

TEST(AssignChatTemplates, RefusesAMissingOrRepeatedName) {
  EXPECT_THAT(AssignChatTemplates(Flags{"=a"}, {}), IsInvalid("[NAME=]FILE"));
  EXPECT_THAT(AssignChatTemplates(Flags{"a", "b"}, {}), IsInvalid("two files for the default"));
}

}  // namespace
}  // namespace tokenfeed::server
