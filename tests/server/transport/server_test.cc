#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <thread>

#include "server/transport/grpc_service.h"
#include "tests/server/served.h"

namespace tokenfeed::server {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using ServerTest = ServedTest;

constexpr const char* kHealth = "/grpc.health.v1.Health/Check";
constexpr const char* kServing = "\x08\x01";

auto IsUnavailable(const char* text) { return FailsWith(absl::StatusCode::kUnavailable, text); }

std::string Scrape(uint16_t port) {
  const sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  const int connection = socket(AF_INET, SOCK_STREAM, 0);
  EXPECT_EQ(connect(connection, reinterpret_cast<const sockaddr*>(&address), sizeof(address)), 0);
  const std::string_view request = "GET /metrics HTTP/1.0\r\n\r\n";
  EXPECT_EQ(write(connection, request.data(), request.size()), request.size());
  std::string page;
  std::array<char, 4096> block{};
  for (ssize_t size = 0; (size = read(connection, block.data(), block.size())) > 0;) {
    page.append(block.data(), size);
  }
  close(connection);
  return page;
}

TEST_F(ServerTest, HasHealthForItselfAndItsService) {
  EXPECT_THAT(Must(AskRaw(kHealth, {""})), ElementsAre(kServing));
  EXPECT_THAT(Must(AskRaw(kHealth, {"\x0A\x1Dtokenfeed.v1.TokenizerService"})),
              ElementsAre(kServing));
  EXPECT_THAT(AskRaw(kHealth, {"\x0A\x01x"}), FailsWith(absl::StatusCode::kNotFound, "service"));
  EXPECT_THAT(AskRaw("/no.Such/Method", {""}), FailsWith(absl::StatusCode::kUnimplemented, ""));
}

TEST_F(ServerTest, CountsTokensAndCalls) {
  options_.metrics_address = {.host = "127.0.0.1"};
  Restart();
  EXPECT_OK(Ask(&Stub::Encode, std::string("tokenizer: 'wordpiece' inputs { text: 'a b' }")));
  EXPECT_FALSE(Ask(&Stub::Encode, std::string("tokenizer: 'no-such'")).ok());
  server_->Stop(absl::InfiniteDuration());  // A call is counted just after its reply.
  const std::string page = Scrape(server_->metrics_address()->port);
  EXPECT_THAT(page, HasSubstr("tokenfeed_tokens_total{tokenizer=\"wordpiece\"} 4\n"));
  EXPECT_THAT(page, HasSubstr("tokenfeed_calls_total{code=\"NOT_FOUND\",method=\"Encode\"} 1\n"));
  EXPECT_THAT(page, testing::Not(HasSubstr("no-such")));
}

TEST_F(ServerTest, CountsWhatBatchesLoseAndPad) {
  options_.metrics_address = {.host = "127.0.0.1"};
  Restart();
  const std::string inputs =
      "tokenizer: 'wordpiece' inputs { text: 'a b c d e f' } inputs { text: '☃' }";
  EXPECT_OK(Ask(&Stub::Collate, inputs + "collation { fixed: 6 }"));
  EXPECT_OK(Ask(&Stub::Collate, inputs + "collation { fixed: 6 return_overflowing: true }"));
  EXPECT_OK(Ask(&Stub::Pack, inputs + "packing { max_length: 16 }"));
  server_->Stop(absl::InfiniteDuration());
  const std::string page = Scrape(server_->metrics_address()->port);
  for (const char* line : {R"(truncated_tokens_total{tokenizer="wordpiece"} 2)",
                           R"(unknown_tokens_total{tokenizer="wordpiece"} 3)",
                           R"(overflow_windows_total{tokenizer="wordpiece"} 1)",
                           R"(batch_positions_total{layout="collated",tokenizer="wordpiece"} 30)",
                           R"(padding_positions_total{layout="collated",tokenizer="wordpiece"} 8)",
                           R"(batch_positions_total{layout="packed",tokenizer="wordpiece"} 16)",
                           R"(padding_positions_total{layout="packed",tokenizer="wordpiece"} 5)",
                           "inflight_bytes 0"}) {
    EXPECT_THAT(page, HasSubstr(std::string("\ntokenfeed_") + line + "\n"));
  }
}

TEST_F(ServerTest, DoesNotTakeAnAddressThatIsInUse) {
  EXPECT_THAT(Server::Start(options_), IsUnavailable("in use"));
  EXPECT_THAT(Must(AskRaw(kHealth, {""})), ElementsAre(kServing));

  options_.addresses = {{.host = "127.0.0.1"}};
  Restart();
  EXPECT_THAT(Must(AskRaw(kHealth, {""})), ElementsAre(kServing));
  ServerOptions second = options_;
  second.metrics_address = server_->addresses().front();
  EXPECT_THAT(Server::Start(second), IsUnavailable("in use"));
  second = options_;
  second.addresses = server_->addresses();
  EXPECT_THAT(Server::Start(second), IsUnavailable("in use"));
}

TEST_F(ServerTest, ReplacesAStaleSocketButNoOtherFile) {
  options_.addresses = {{.path = folder_.path() / "stale"}};
  ASSERT_EQ(mknod(options_.addresses[0].path.c_str(), S_IFSOCK | 0600, 0), 0);
  Restart();
  EXPECT_THAT(Must(AskRaw(kHealth, {""})), ElementsAre(kServing));

  options_.addresses = {{.path = folder_.Write("notes", "text")}};
  EXPECT_THAT(Server::Start(options_), IsUnavailable("no socket"));
}

TEST_F(ServerTest, LetsAnOpenStreamEndButRefusesNewCalls) {
  Context context;
  const auto stream = stub_->StreamBatches(&context);
  const auto request = Parse<v1::StreamBatchesRequest>("flush: true inputs { text: 'a' }");
  v1::StreamBatchesResponse response;
  ASSERT_TRUE(stream->Write(request) && stream->Read(&response));

  const std::jthread stopper([&] { server_->Stop(absl::Seconds(60)); });
  absl::Status status;
  // gRPC cancels the calls that cross its GOAWAY, and there may be several.
  for (int crossed = 0; status.ok() || (absl::IsCancelled(status) && ++crossed < 10'000);) {
    status = Ask(&Stub::Encode, v1::EncodeRequest()).status();
  }
  EXPECT_THAT(status, IsUnavailable(""));
  EXPECT_TRUE(stream->Write(request) && stream->Read(&response));
  stream->WritesDone();
  EXPECT_OK(FromGrpc(stream->Finish()));
}

TEST_F(ServerTest, EndsAStreamThatOutlastsTheGraceAsUnavailable) {
  Context context;
  const auto stream = stub_->DecodeStream(&context);
  v1::DecodeStreamResponse response;
  ASSERT_TRUE(stream->Write({}) && stream->Read(&response));
  server_->Stop(absl::ZeroDuration());
  EXPECT_EQ(stream->Finish().error_code(), grpc::StatusCode::UNAVAILABLE);
}

TEST(ToGrpc, CutsALongMessageBetweenCharacters) {
  std::string message = "a";
  for (int i = 0; i < 10000; ++i) message += "é";
  const grpc::Status status = ToGrpc(absl::NotFoundError(message));
  EXPECT_EQ(status.error_code(), grpc::StatusCode::NOT_FOUND);
  EXPECT_LT(status.error_message().size(), 2100);
  EXPECT_THAT(status.error_message(), testing::EndsWith("é..."));
}

TEST(Address, IsAHostAndPortOrASocket) {
  EXPECT_EQ(Must(Address::Parse("[::1]:80")).host, "[::1]");
  EXPECT_EQ(Must(Address::Parse("unix:///a/b")).path, "/a/b");
  for (const char* bad : {"", "80", ":80", "host", "host:", "host:65536", "http://host:80"}) {
    EXPECT_THAT(Address::Parse(bad), IsInvalid("HOST:PORT")) << bad;
  }
  EXPECT_THAT(Address::Parse("unix:" + std::string(200, 'a')), IsInvalid("path"));
}

}  // namespace
}  // namespace tokenfeed::server
