#include "core/hub/client.h"

#include "tests/core/hub/hub_fixture.h"

namespace tokenfeed::hub {
namespace {

using absl::StatusCode;
using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;
using testing::Not;

class ClientTest : public HubTest {
 protected:
  absl::Status OutcomeOf(const Reply& reply) {
    hub_.SetHandler(Always(reply));
    return Resolve().status();
  }

  // The Hub gives these replies, and then works.
  void FailFirst(std::vector<Reply> replies) {
    hub_.SetHandler([replies, next = size_t{0}](const Request& request) mutable {
      return next < replies.size() ? replies[next++] : Model()(request);
    });
  }
};

TEST_F(ClientTest, SaysWhyAModelIsRefused) {
  EXPECT_THAT(OutcomeOf({401, {{"X-Error-Code", "GatedRepo"}}}),
              FailsWith(StatusCode::kPermissionDenied, "gated"));
  EXPECT_THAT(OutcomeOf({401}), FailsWith(StatusCode::kNotFound, "private and needs HF_TOKEN"));
  EXPECT_THAT(OutcomeOf({404, {{"X-Error-Code", "RepoNotFound"}}}),
              FailsWith(StatusCode::kNotFound, "misspelt"));
  EXPECT_THAT(OutcomeOf({404, {{"X-Error-Code", "RevisionNotFound"}}}),
              FailsWith(StatusCode::kNotFound, R"(no revision "main")"));
  EXPECT_THAT(OutcomeOf({404}), FailsWith(StatusCode::kNotFound, "no such model"));
  EXPECT_THAT(
      OutcomeOf({401, {{"X-Error-Message", "Invalid credentials in Authorization header"}}}),
      FailsWith(StatusCode::kUnauthenticated, "rejects the token"));
  EXPECT_THAT(OutcomeOf({403, {{"X-Error-Message", "Access is disabled."}}}),
              FailsWith(StatusCode::kPermissionDenied, "Access is disabled."));
  EXPECT_THAT(waits_, IsEmpty());
}

TEST_F(ClientTest, BacksOffAndThenGivesUp) {
  EXPECT_THAT(OutcomeOf({502}), FailsWith(StatusCode::kUnavailable, "HTTP 502"));
  EXPECT_THAT(waits_, ElementsAre(1, 2, 4, 8, 8));
  EXPECT_EQ(warnings_.size(), waits_.size());
}

TEST_F(ClientTest, WaitsAsLongAsTheHubAsks) {
  FailFirst({{429, {{"RateLimit", R"("resolvers"; r=0; t=55)"}}},
             {429, {{"RateLimit", R"("resolvers";r=10;t=55)"}}},
             {503, {{"Retry-After", "20"}}}});
  EXPECT_OK(Resolve());
  EXPECT_THAT(waits_, ElementsAre(56, 2, 21));
}

TEST_F(ClientTest, DoesNotWaitForHours) {
  EXPECT_THAT(OutcomeOf({429, {{"Retry-After", "7200"}}}),
              FailsWith(StatusCode::kUnavailable, "rate limit"));
  EXPECT_THAT(waits_, IsEmpty());
}

TEST_F(ClientTest, RetriesADownloadThatBreaksOff) {
  FailFirst({Model()({.path = "tokenizer.json"}), {200, {{"Content-Length", "13"}}, "the to"}});
  EXPECT_EQ(Content(Must(Resolve()) / "tokenizer.json"), "the tokenizer");
  EXPECT_THAT(waits_, ElementsAre(1));
}

TEST_F(ClientTest, KeepsNothingThatArrivedDamaged) {
  for (const char* body : {"short", "the tokenizeR"}) {
    FailFirst({Model()({.path = "tokenizer.json"}), {200, {}, body}});
    EXPECT_THAT(Resolve(), FailsWith(StatusCode::kDataLoss, "tokenizer.json arrived damaged"));
  }
  EXPECT_TRUE(std::filesystem::is_empty(cache_.path()));
}

TEST_F(ClientTest, SendsNoTokenToTheHostThatStoresAFile) {
  options_.token = "hf_test";
  MockServer storage([](const Request& request) { return Reply{200, {}, Model()(request).body}; });
  hub_.SetHandler([&](const Request& request) -> Reply {
    if (request.path.starts_with("/old/")) {
      return {307, {{"Location", "/owner" + request.path.substr(4)}}};
    }
    Reply file = Model()(request);
    if (file.status != 200) return file;
    return {302,
            {{"Location", storage.url() + request.path},
             {"X-Linked-Etag", file.headers["ETag"]},
             {"X-Linked-Size", std::to_string(file.body.size())},
             {"X-Repo-Commit", kCommit}}};
  });
  EXPECT_EQ(Content(Must(Resolve("old/model")) / "tokenizer.json"), "the tokenizer");
  EXPECT_THAT(hub_.TakeRequests(), Each(Field(&Request::authorization, "Bearer hf_test")));
  EXPECT_THAT(storage.TakeRequests(),
              AllOf(Not(IsEmpty()), Each(Field(&Request::authorization, ""))));
}

TEST_F(ClientTest, SendsTheTokenToTheHubThatAMirrorRedirectsTo) {
  MockServer mirror([&](const Request& request) {
    return Reply{308, {{"Location", hub_.url() + request.path}}};
  });
  options_.token = "hf_test";
  options_.endpoint = mirror.url();
  options_.hub_origins = {hub_.url()};
  EXPECT_EQ(Content(Must(Resolve()) / "tokenizer.json"), "the tokenizer");
  EXPECT_THAT(hub_.TakeRequests(),
              AllOf(Not(IsEmpty()), Each(Field(&Request::authorization, "Bearer hf_test"))));
}

TEST_F(ClientTest, DoesWithoutAStoredLoginThatHasExpired) {
  const Reply rejection{401, {{"X-Error-Message", "Invalid credentials in Authorization header"}}};
  hub_.SetHandler([&](const Request& request) {
    const bool is_public =
        request.authorization.empty() && request.path.find("/model/") != std::string::npos;
    return is_public ? Model()(request) : rejection;
  });
  options_.token = "hf_test";
  EXPECT_THAT(Resolve(), FailsWith(StatusCode::kUnauthenticated, "rejects the token"));
  options_.token_is_stored = true;
  EXPECT_EQ(Content(Must(Resolve()) / "tokenizer.json"), "the tokenizer");
  EXPECT_THAT(warnings_, ElementsAre(testing::HasSubstr("may have expired")));
  EXPECT_THAT(Resolve("owner/private"), FailsWith(StatusCode::kUnauthenticated, "hf auth login"));
}

TEST_F(ClientTest, RefusesATokenThatWouldBreakTheHeader) {
  options_.token = "two\r\nlines";
  EXPECT_THAT(Resolve(), FailsWith(StatusCode::kUnauthenticated, "token"));
  EXPECT_THAT(hub_.TakeRequests(), IsEmpty());
}

TEST_F(ClientTest, RefusesEndlessAndNonHttpRedirects) {
  const TempFolder folder;
  EXPECT_THAT(OutcomeOf({302, {{"Location", "file://" + folder.Write("own", "x").string()}}}),
              FailsWith(StatusCode::kFailedPrecondition, "unsafe address"));
  EXPECT_THAT(OutcomeOf({302, {{"Location", "/again"}}}),
              FailsWith(StatusCode::kFailedPrecondition, "more than 10 times"));
}

TEST_F(ClientTest, RefusesNamesThatWouldLeaveTheCache) {
  options_.cache = cache_.path() / "a/b/c";
  for (const Reply& reply :
       {Reply{200, {{"ETag", "../../../x"}, {"X-Repo-Commit", kCommit}}},
        Reply{200, {{"ETag", "x"}, {"X-Repo-Commit", "../../.."}}},
        Reply{404, {{"X-Repo-Commit", "../../.."}}}, Reply{200, {}, "a proxy's sign-in page"}}) {
    EXPECT_THAT(OutcomeOf(reply), FailsWith(StatusCode::kFailedPrecondition, "is not a Hub's"));
  }
  EXPECT_TRUE(std::filesystem::is_empty(cache_.path()));
}

TEST_F(ClientTest, RefusesAHugeFileBeforeFetchingIt) {
  EXPECT_THAT(
      OutcomeOf(
          {200, {{"ETag", "x"}, {"X-Repo-Commit", kCommit}, {"X-Linked-Size", "9000000000"}}}),
      IsInvalid("larger than the limit"));
}

TEST_F(ClientTest, NamesABadEndpoint) {
  options_.endpoint = hub_.url().substr(std::string("http://").size());
  EXPECT_THAT(Resolve(), IsInvalid("HF_ENDPOINT: not an http"));
}

}  // namespace
}  // namespace tokenfeed::hub
