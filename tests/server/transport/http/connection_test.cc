// These run the HTTP threads under the sanitizers. test_http.py has the protocol's cases.

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <thread>

#include "core/storage/descriptor.h"
#include "tests/server/served.h"

namespace tokenfeed::server {
namespace {

class HttpTest : public ServedTest {
 protected:
  HttpTest() {
    options_.http_address = {.path = folder_.path() / "http"};
    options_.slow_call = absl::Hours(1);
    Restart();
  }

  Descriptor Send(std::string_view bytes) const {
    Descriptor client(socket(AF_UNIX, SOCK_STREAM, 0));
    sockaddr_un address{.sun_family = AF_UNIX};
    (folder_.path() / "http").string().copy(address.sun_path, sizeof(address.sun_path) - 1);
    EXPECT_EQ(connect(client.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)),
              0);
    send(client.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    return client;
  }

  static std::string ReadToEnd(const Descriptor& client) {
    std::string text;
    std::array<char, 4096> piece;
    for (ssize_t count = 0; (count = read(client.get(), piece.data(), piece.size())) > 0;)
      text.append(piece.data(), count);
    return text;
  }

  static std::string Tokenize(size_t bytes, const char* headers = "") {
    const std::string body = R"({"prompt": ")" + std::string(bytes, 'a') + R"("})";
    return absl::StrFormat("POST /tokenize HTTP/1.1\r\n%scontent-length: %d\r\n\r\n%s", headers,
                           body.size(), body);
  }
};

TEST_F(HttpTest, ClientsThatLeaveAtAnyPointDoNotDisturbOthers) {
  const std::string request = Tokenize(3) + Tokenize(5000, "expect: 100-continue\r\n") +
                              Tokenize(5000, "connection: close\r\n");
  const std::string expected = ReadToEnd(Send(request));
  EXPECT_THAT(expected, testing::AllOf(testing::HasSubstr("100 Continue\r\n\r\nHTTP/1.1 200 OK"),
                                       testing::HasSubstr("connection: close\r\n\r\n{\"count\":")));
  const std::jthread leaving([&] {
    for (size_t size = 0; size <= request.size(); size += 97) Send(request.substr(0, size));
  });
  for (int round = 0; round < 20; ++round) EXPECT_EQ(ReadToEnd(Send(request)), expected);
}

TEST_F(HttpTest, StoppingAnswersACallThatIsStillArrivingAndClosesTheIdle) {
  const Descriptor idle = Send("");
  const Descriptor slow = Send(Tokenize(100, "expect: 100-continue\r\n").substr(0, 100));
  char first = 0;
  ASSERT_EQ(read(slow.get(), &first, 1), 1);
  server_->Drain(absl::ZeroDuration());
  EXPECT_THAT(ReadToEnd(slow), testing::HasSubstr("503 Service Unavailable"));
  EXPECT_EQ(ReadToEnd(idle), "");
}

}  // namespace
}  // namespace tokenfeed::server
