#include "core/storage/folder.h"

#include <sys/stat.h>

#include "tests/core/scripted_work.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace tokenfeed {
namespace {

namespace fs = std::filesystem;
using enum absl::StatusCode;
using testing::ElementsAre;

class FolderTest : public testing::Test {
 protected:
  FolderTest() {
    for (const char* name : {"root/b", "root/B", "root/.hidden", "root/a/x", "root/a/deep/y",
                             "root/a.z", "root/odd[1]", "outside/secret"}) {
      folder_.Write(name, "text");
    }
  }

  absl::StatusOr<std::vector<std::string>> List(const std::vector<std::string>& patterns) const {
    TF_ASSIGN_OR_RETURN(const auto files,
                        Must(Folder::Confined(path_, "--data-root"))->List(patterns));
    std::vector<std::string> paths;
    paths.reserve(files.size());
    for (const DataFile& file : files) paths.push_back(file.path);
    return paths;
  }

  TempFolder folder_;
  fs::path path_ = folder_.path() / "root";
  fs::path outside_ = folder_.path() / "outside";
};

TEST_F(FolderTest, ListsEachFileOnceInBytewiseOrder) {
  EXPECT_THAT(Must(List({"b", "*", "./a/../b", "a//x"})),
              ElementsAre("B", "a.z", "a/x", "b", "odd[1]"));
  EXPECT_THAT(Must(List({"a/**"})), ElementsAre("a/deep/y", "a/x"));
  EXPECT_THAT(Must(List({"**/[xy]"})), ElementsAre("a/deep/y", "a/x"));
  EXPECT_THAT(Must(List({"*/x", "odd[1]", ".h*"})), ElementsAre(".hidden", "a/x", "odd[1]"));
  EXPECT_THAT(Must(List({path_ / "b"})), ElementsAre("b"));
}

TEST_F(FolderTest, NamesWhatIsNoFile) {
  EXPECT_THAT(List({"b", "c*"}), FailsWith(kNotFound, "\"c*\" matches no file under --data-root"));
  EXPECT_THAT(List({"a"}), FailsWith(kNotFound, "add /*"));
  EXPECT_THAT(List({}), IsInvalid("no files"));
  EXPECT_THAT(List({std::string("b\0c", 3)}), IsInvalid("not a path"));
  fs::create_symlink("gone", path_ / "a/dangling");
  EXPECT_THAT(List({"a/*"}), FailsWith(kNotFound, "a/dangling"));
  ASSERT_EQ(mkfifo((path_ / "pipe").c_str(), 0600), 0);
  EXPECT_THAT(List({"pipe"}), IsInvalid("not a plain file"));
}

TEST_F(FolderTest, RefusesEveryWayOut) {
  fs::create_symlink(outside_ / "secret", path_ / "absolute");
  fs::create_symlink("../outside", path_ / "relative");
  fs::create_symlink(outside_ / "missing", path_ / "dangling");
  for (const fs::path& pattern : std::vector<fs::path>{
           "../outside/secret", "a/../../outside/*", "../missing", outside_ / "secret", "absolute",
           "abs*", "relative/secret", "relative/*", "*/secret", "dangling"}) {
    EXPECT_THAT(List({pattern}), FailsWith(kPermissionDenied, "outside --data-root")) << pattern;
  }
}

TEST_F(FolderTest, FollowsLinksThatStayInside) {
  fs::create_symlink(path_ / "b", path_ / "a/absolute");
  fs::create_symlink("..", path_ / "a/up");
  EXPECT_THAT(Must(List({"a/absolute", "a/up/b"})), ElementsAre("a/absolute", "a/up/b"));
  EXPECT_THAT(Must(List({"**/y"})), ElementsAre("a/deep/y"));
}

TEST_F(FolderTest, NoticesAFileThatBecomesALinkAfterItWasListed) {
  const auto root = Must(Folder::Confined(path_, "--data-root"));
  const auto files = Must(root->List(std::vector<std::string>{"b"}));
  const auto open = Must(root->Open(files[0]));
  EXPECT_OK(open->CheckUnchanged());
  fs::remove(path_ / "b");
  fs::create_symlink(outside_ / "secret", path_ / "b");
  EXPECT_THAT(root->Open(files[0]).status(), FailsWith(kPermissionDenied, "outside"));
  EXPECT_THAT(open->CheckUnchanged(), FailsWith(kAborted, "b changed"));
}

// A FUSE mount may make up both.
TEST_F(FolderTest, ReadsAFileWhoseInodeAndChangeTimeMoved) {
  const auto root = Must(Folder::Confined(path_, "--data-root"));
  DataFile file = Must(root->List(std::vector<std::string>{"b"}))[0];
  ++file.stamp.inode;
  ++file.stamp.changed_ns;
  EXPECT_OK(Must(root->Open(file))->CheckUnchanged());
}

TEST_F(FolderTest, ListingPassesACheckpointForEveryGlob) {
  const auto root = Must(Folder::Confined(path_, "--data-root"));
  const std::vector<std::string> globs(100, "*");
  EXPECT_GT(CountCheckpoints([&] { EXPECT_OK(root->List(globs)); }), globs.size());
}

}  // namespace
}  // namespace tokenfeed
