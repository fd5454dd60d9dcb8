#pragma once

#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "absl/synchronization/mutex.h"

namespace tokenfeed::hub {

// An HTTP server on a free loopback port. It serves one request at a time, on a thread of its own.
class MockServer {
 public:
  struct Request {
    std::string method;
    std::string path;
    std::string authorization;
  };
  struct Reply {
    int status = 200;
    std::map<std::string, std::string> headers;  // Content-Length is added unless it is here.
    std::string body;
  };
  using Handler = std::function<Reply(const Request&)>;

  explicit MockServer(Handler handler);
  ~MockServer();

  const std::string& url() const { return url_; }

  void SetHandler(Handler handler);

  // The requests since the last call.
  std::vector<Request> TakeRequests();

 private:
  void Serve(int connection);

  int listener_;
  std::string url_;
  absl::Mutex mutex_;
  Handler handler_ ABSL_GUARDED_BY(mutex_);
  std::vector<Request> requests_ ABSL_GUARDED_BY(mutex_);
  std::thread thread_;
};

}  // namespace tokenfeed::hub
