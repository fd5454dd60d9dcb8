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

}  // namespace
}  // namespace tokenfeed::server
