#include "core/hub/source.h"

#include "core/formats/main_file.h"
#include "tests/core/hub/hub_fixture.h"

namespace tokenfeed::hub {
namespace {

namespace fs = std::filesystem;
using absl::StatusCode;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using testing::UnorderedElementsAre;

using SourceTest = HubTest;

std::vector<std::string> FilesIn(const fs::path& folder) { return Must(NamesIn(folder)); }

TEST_F(SourceTest, APathThatExistsWins) {
  const TempFolder folder;
  folder.Write("owner/model/tokenizer.json", "local");
  const fs::path before = fs::current_path();
  fs::current_path(folder.path());
  const auto resolved = Resolve();
  fs::current_path(before);
  EXPECT_EQ(Must(resolved), "owner/model");
  EXPECT_THAT(hub_.TakeRequests(), IsEmpty());
}

TEST_F(SourceTest, AMistypedPathIsReportedAsAPath) {
  const TempFolder folder;
  folder.Write("runs/notes", "");
  const fs::path before = fs::current_path();
  fs::current_path(folder.path());
  for (const char* path : {"./absent", "runs/b/absent", "models/tokenizr.json"}) {
    EXPECT_THAT(Resolve(path), FailsWith(StatusCode::kNotFound, "No such file or directory"));
  }
  fs::current_path(before);
  EXPECT_THAT(hub_.TakeRequests(), IsEmpty());
  hub_.SetHandler(Always({401}));
  EXPECT_THAT(Resolve("models/gtp2"),
              FailsWith(StatusCode::kNotFound, R"("models/gtp2" is not a file or folder, and)"));
}

TEST_F(SourceTest, WritesJustTheTokenizerInTheStandardLayout) {
  std::vector<std::string> finished;
  options_.on_progress = [&](const Progress& at) {
    if (at.done) finished.push_back(absl::StrFormat("%s %d/%d", at.file, at.bytes, at.total_bytes));
  };
  const fs::path folder = Must(Resolve());
  EXPECT_EQ(folder, Cached("snapshots/" + kCommit));
  EXPECT_THAT(FilesIn(folder), UnorderedElementsAre("tokenizer.json", "tokenizer_config.json"));
  EXPECT_EQ(fs::read_symlink(folder / "tokenizer.json"),
            "../../blobs/" + Sha256Of("the tokenizer"));
  EXPECT_EQ(Content(folder / "tokenizer.json"), "the tokenizer");
  EXPECT_EQ(Content(Cached("refs/main")), kCommit);
  EXPECT_EQ(Content(Cached(".no_exist/" + kCommit + "/config.json")), "");
  EXPECT_THAT(finished, ElementsAre("tokenizer.json 13/13", "tokenizer_config.json 12/12"));
  EXPECT_THAT(warnings_, IsEmpty());
}

TEST_F(SourceTest, FallsBackOnOtherFormats) {
  hub_.SetHandler(Model({{"vocab.json", "v"}, {"merges.txt", "m"}, {"added_tokens.json", "a"}}));
  EXPECT_THAT(FilesIn(Must(Resolve())),
              UnorderedElementsAre("vocab.json", "merges.txt", "added_tokens.json"));
  hub_.SetHandler(Model({{"config.json", "c"}}));
  EXPECT_THAT(Resolve("owner/other"), FailsWith(StatusCode::kNotFound, "has no tokenizer"));
}

TEST_F(SourceTest, ListsTheFilesOfAModelThatHasNoStandardName) {
  hub_.SetHandler(Model({{"tokenizer.model.v3", "pieces"}, {"weights.bin", "numbers"}}));
  const fs::path folder = Must(Resolve());
  EXPECT_THAT(FilesIn(folder), ElementsAre("tokenizer.model.v3"));
  hub_.TakeRequests();
  EXPECT_EQ(Must(Resolve("owner/model@" + kCommit)), folder);
  EXPECT_THAT(hub_.TakeRequests(), IsEmpty());

  hub_.SetHandler(Model({{"model-Q4.gguf", "numbers"}}));
  EXPECT_THAT(Resolve("owner/other"), IsInvalid("model-Q4.gguf is in GGUF"));
}

TEST_F(SourceTest, ASubfolderIsATokenizerOfItsOwn) {
  hub_.SetHandler(Model({{"tokenizer.json", "top"},
                         {"text/two/vocab.txt", "below"},
                         {"text/two/additional_chat_templates/rag.jinja", "template"}}));
  const fs::path folder = Must(Resolve("owner/model/text/two"));
  EXPECT_EQ(folder, Cached("snapshots/" + kCommit + "/text/two"));
  EXPECT_EQ(Content(folder / "vocab.txt"), "below");
  EXPECT_EQ(Content(folder / "additional_chat_templates/rag.jinja"), "template");
  EXPECT_THAT(Resolve("owner/model/absent"), FailsWith(StatusCode::kNotFound, "no tokenizer"));
  options_.offline = true;
  EXPECT_EQ(Must(Resolve("owner/model/text/two")), folder);
  EXPECT_THAT(warnings_, IsEmpty());
}

const Files kChatFiles = {{"tokenizer.json", "t"},
                          {"chat_template.jinja", "plain"},
                          {"additional_chat_templates/tool_use.jinja", "tools"},
                          {"additional_chat_templates/README.md", "prose"}};

TEST_F(SourceTest, FetchesChatTemplatesThatAnOlderCacheNeverAskedFor) {
  cache_.Write("models--owner--model/snapshots/" + kCommit + "/tokenizer.json", "t");
  for (const char* name : {"tokenizer_config.json", "special_tokens_map.json", "config.json"}) {
    cache_.Write("models--owner--model/.no_exist/" + kCommit + "/" + name, "");
  }
  hub_.SetHandler(Model(kChatFiles));
  const fs::path folder = Must(Resolve("owner/model@" + kCommit));
  EXPECT_EQ(Content(folder / "chat_template.jinja"), "plain");
  EXPECT_EQ(Content(folder / "additional_chat_templates/tool_use.jinja"), "tools");
  EXPECT_THAT(FilesIn(folder / "additional_chat_templates"), SizeIs(1));
}

TEST_F(SourceTest, AMirrorThatListsNothingGetsAWarningAndIsAskedAgain) {
  hub_.SetHandler([](const Request& request) {
    return request.path.starts_with("/api/") ? Reply{403} : Model(kChatFiles)(request);
  });
  EXPECT_EQ(Content(Must(Resolve()) / "chat_template.jinja"), "plain");
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("without any templates in additional_chat")));
  hub_.SetHandler(Model(kChatFiles));
  EXPECT_EQ(Content(Must(Resolve()) / "additional_chat_templates/tool_use.jinja"), "tools");
}

TEST_F(SourceTest, AWarmCacheCostsOneRequestAndACommitNone) {
  const fs::path folder = Must(Resolve("owner/model@refs/pr/1"));
  EXPECT_EQ(hub_.TakeRequests()[0].path, "/owner/model/resolve/refs%2Fpr%2F1/tokenizer.json");
  EXPECT_EQ(Must(Resolve("owner/model@refs/pr/1")), folder);
  EXPECT_THAT(hub_.TakeRequests(), SizeIs(1));
  EXPECT_EQ(Must(Resolve("owner/model@" + kCommit)), folder);
  EXPECT_THAT(hub_.TakeRequests(), IsEmpty());
}

TEST_F(SourceTest, ANewCommitReusesUnchangedContent) {
  ASSERT_OK(Resolve());
  hub_.TakeRequests();
  hub_.SetHandler(Model(kFiles, kNextCommit));
  EXPECT_EQ(Content(Must(Resolve()) / "tokenizer.json"), "the tokenizer");
  EXPECT_EQ(Content(Cached("refs/main")), kNextCommit);
  for (const Request& request : hub_.TakeRequests()) {
    EXPECT_EQ(request.method, request.path.starts_with("/api/") ? "GET" : "HEAD");
  }
}

TEST_F(SourceTest, AllFilesComeFromOneCommitThoughTheBranchMoves) {
  hub_.SetHandler([](const Request& request) {
    const bool old = request.path.ends_with("/tokenizer.json") ||
                     request.path.find(kCommit) != std::string::npos;
    return (old ? Model() : Model({{"tokenizer_config.json", "newer"}}, kNextCommit))(request);
  });
  EXPECT_EQ(Content(Must(Resolve()) / "tokenizer_config.json"), "its settings");
}

TEST_F(SourceTest, StartsFromTheCacheAtOnceWhenTheHubIsDown) {
  const fs::path folder = Must(Resolve());
  hub_.SetHandler(Always({503}));
  EXPECT_EQ(Must(Resolve()), folder);
  EXPECT_THAT(waits_, IsEmpty());
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("using the cached copy, because")));
}

TEST_F(SourceTest, AnUpdateThatFailsHalfwayLeavesTheOldSnapshotInUse) {
  const fs::path folder = Must(Resolve());
  hub_.SetHandler([](const Request& request) {
    return request.path.ends_with("/tokenizer.json") ? Model(kFiles, kNextCommit)(request)
                                                     : Reply{500};
  });
  EXPECT_EQ(Must(Resolve()), folder);
  EXPECT_EQ(Content(Cached("refs/main")), kCommit);
}

TEST_F(SourceTest, OfflineUsesWhatAnotherClientCachedAndSaysWhatMayBeMissing) {
  options_.offline = true;
  EXPECT_THAT(Resolve(), FailsWith(StatusCode::kUnavailable, "HF_HUB_OFFLINE is set"));
  cache_.Write("models--owner--model/refs/main", kCommit);
  cache_.Write("models--owner--model/snapshots/" + kCommit + "/tokenizer.json", "theirs");
  EXPECT_EQ(Content(Must(Resolve()) / "tokenizer.json"), "theirs");
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("tokenizer_config.json")));
  EXPECT_THAT(hub_.TakeRequests(), IsEmpty());
}

TEST_F(SourceTest, RestoresADeletedBlob) {
  ASSERT_OK(Resolve());
  fs::remove_all(Cached("blobs"));
  EXPECT_EQ(Content(Must(Resolve()) / "tokenizer.json"), "the tokenizer");
}

TEST_F(SourceTest, SaysWhenTheCacheCannotBeWritten) {
  options_.cache = cache_.Write("a file", "");
  EXPECT_THAT(Resolve().status().ToString(), HasSubstr("cannot write to the cache"));
}

}  // namespace
}  // namespace tokenfeed::hub
