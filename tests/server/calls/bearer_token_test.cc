#include "server/calls/bearer_token.h"

#include "tests/support/files.h"
#include "tests/support/status.h"

namespace tokenfeed::server {
namespace {

TEST(BearerToken, TakesOnlyTheWholeToken) {
  const BearerToken token("s3cret");
  EXPECT_OK(token.Check("Bearer s3cret"));
  EXPECT_OK(token.Check("bearer s3cret"));
  for (const char* header : {"", "s3cret", "Bearer ", "Bearer s3cre", "Bearer s3cret2",
                             "Bearer S3CRET", "Basic s3cret"}) {
    EXPECT_TRUE(absl::IsUnauthenticated(token.Check(header))) << header;
  }
}

TEST(ReadTokenFile, ReadsAFileAsEditorsSaveIt) {
  const TempFolder folder;
  EXPECT_EQ(Must(ReadTokenFile(folder.Write("token", "\xEF\xBB\xBF a-b\r\n\r\n"))), "a-b");
  for (const char* content : {"", "\n", "one\ntwo", "né"}) {
    EXPECT_THAT(ReadTokenFile(folder.Write("token", content)), IsInvalid("must hold one token"));
  }
}

}  // namespace
}  // namespace tokenfeed::server
