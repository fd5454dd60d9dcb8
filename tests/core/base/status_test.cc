#include "core/base/status.h"

#include "tests/support/status.h"

namespace tokenfeed {
namespace {

TEST(StatusTest, ContextKeepsTheCode) {
  EXPECT_THAT(WithContext("input 3", absl::NotFoundError("gone")),
              FailsWith(absl::StatusCode::kNotFound, "input 3: gone"));
  EXPECT_OK(WithContext("input 3", absl::OkStatus()));
}

TEST(StatusTest, QuotedEscapesControlCharacters) { EXPECT_EQ(Quoted("é\n\""), R"("é\n\"")"); }

TEST(StatusTest, QuotedCutsBetweenCharacters) {
  const std::string start(79, 'a');
  EXPECT_EQ(Quoted(start + "語"), '"' + start + "\"...");
}

}  // namespace
}  // namespace tokenfeed
