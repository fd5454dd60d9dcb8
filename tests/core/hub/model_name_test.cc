#include "core/hub/model_name.h"

#include "gmock/gmock.h"

namespace tokenfeed::hub {
namespace {

using testing::FieldsAre;
using testing::Optional;

TEST(ModelName, SplitsOffTheRevisionAndTheSubfolder) {
  EXPECT_THAT(ModelName::Parse("gpt2"), Optional(FieldsAre("gpt2", "main", "")));
  EXPECT_THAT(ModelName::Parse("a-b/C_1.5@refs/pr/2"),
              Optional(FieldsAre("a-b/C_1.5", "refs/pr/2", "")));
  EXPECT_THAT(ModelName::Parse("a/b/text/tokenizer_2@v1"),
              Optional(FieldsAre("a/b", "v1", "text/tokenizer_2")));
}

TEST(ModelName, RefusesPathsAndWhatCouldLeaveTheCache) {
  for (const char* text :
       {"", "/a", "a/", "./a", "../a", "~/a", "a/b/", "a/b/..", "a/b//c", "a--b", "a..b", "a b",
        "a?b", "é", "a@", "a@..", "a@b/../../c", "a@/b", "a@b\nc"}) {
    EXPECT_FALSE(ModelName::Parse(text)) << text;
  }
}

}  // namespace
}  // namespace tokenfeed::hub
