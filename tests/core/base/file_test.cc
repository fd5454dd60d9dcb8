#include "core/base/file.h"

#include <iterator>
#include <string>

#include "tests/support/files.h"
#include "tests/support/status.h"

namespace tokenfeed {
namespace {

TEST(ReadFile, ReadsUpToTheLimit) {
  const TempFolder folder;
  const std::string content("a\0\r\n", 4);
  const auto path = folder.Write("file", content);
  EXPECT_EQ(Must(ReadFile(path, 4)), content);
  EXPECT_THAT(ReadFile(path, 3), IsInvalid("file: the file is larger than the limit of 3 bytes"));
}

TEST(ReadFile, NamesTheFileAndTheReason) {
  const TempFolder folder;
  EXPECT_THAT(ReadFile(folder.path() / "absent", 9),
              FailsWith(absl::StatusCode::kNotFound, "absent: No such file"));
}

TEST(WriteFileAtomically, MakesFoldersReplacesAndLeavesNoDraft) {
  const TempFolder folder;
  const auto path = folder.path() / "a/b/file";
  ASSERT_OK(WriteFileAtomically(path, "the first"));
  ASSERT_OK(WriteFileAtomically(path, "second"));
  EXPECT_EQ(Must(ReadFile(path, 99)), "second");
  EXPECT_FALSE(WriteFileAtomically(path.parent_path(), "in place of a folder").ok());
  EXPECT_EQ(std::distance(std::filesystem::recursive_directory_iterator(folder.path()), {}), 3);
}

}  // namespace
}  // namespace tokenfeed
