#include "tests/core/hub/mock_server.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <sstream>
#include <utility>

#include "absl/strings/str_format.h"
#include "gtest/gtest.h"

namespace tokenfeed::hub {
namespace {

MockServer::Request Receive(int connection) {
  std::string text;
  for (char c = 0; !text.ends_with("\r\n\r\n") && read(connection, &c, 1) == 1;) text += c;
  MockServer::Request request;
  std::istringstream lines(text);
  lines >> request.method >> request.path;
  for (std::string line; std::getline(lines, line, '\r');) {
    if (line.starts_with("\nAuthorization: "))
      request.authorization = line.substr(line.find(' ') + 1);
  }
  return request;
}

}  // namespace

MockServer::MockServer(Handler handler)
    : listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)), handler_(std::move(handler)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  EXPECT_EQ(bind(listener_, reinterpret_cast<sockaddr*>(&address), size), 0);
  EXPECT_EQ(listen(listener_, SOMAXCONN), 0);
  EXPECT_EQ(getsockname(listener_, reinterpret_cast<sockaddr*>(&address), &size), 0);
  url_ = absl::StrFormat("http://127.0.0.1:%d", ntohs(address.sin_port));
  thread_ = std::thread([this] {
    for (int connection = 0; (connection = accept(listener_, nullptr, nullptr)) >= 0;) {
      Serve(connection);
      close(connection);
    }
  });
}

MockServer::~MockServer() {
  shutdown(listener_, SHUT_RDWR);
  thread_.join();
  close(listener_);
}

void MockServer::SetHandler(Handler handler) {
  const absl::MutexLock lock(&mutex_);
  handler_ = std::move(handler);
}

std::vector<MockServer::Request> MockServer::TakeRequests() {
  const absl::MutexLock lock(&mutex_);
  return std::exchange(requests_, {});
}

void MockServer::Serve(int connection) {
  const Request request = Receive(connection);
  Reply reply;
  {
    const absl::MutexLock lock(&mutex_);
    requests_.push_back(request);
    reply = handler_(request);
  }
  reply.headers.emplace("Content-Length", std::to_string(reply.body.size()));
  std::string text = absl::StrFormat("HTTP/1.1 %d Mock\r\nConnection: close\r\n", reply.status);
  for (const auto& [name, value] : reply.headers)
    text += absl::StrFormat("%s: %s\r\n", name, value);
  text += "\r\n" + (request.method == "HEAD" ? "" : reply.body);
  send(connection, text.data(), text.size(), MSG_NOSIGNAL);
}

}  // namespace tokenfeed::hub
