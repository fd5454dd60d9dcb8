#include "server/transport/http/connection.h"

#include <boost/asio/dispatch.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/write.hpp>

#include <cstring>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/time/clock.h"

#include "core/base/status.h"
#include "server/calls/unary_call.h"
#include "server/runtime/guarded.h"
#include "server/transport/http/request_parser.h"
#include "server/transport/http/response.h"

namespace tokenfeed::server {
namespace {

namespace asio = boost::asio;
using IoFault = boost::system::error_code;

// This is longer than clients keep an idle connection, so that the server does not close one just
// as a request is sent on it.
constexpr absl::Duration kIdleTime = absl::Minutes(15);
// The time allowed for a whole TLS handshake or request head, and for each bit of progress in
// receiving a body or sending a response.
constexpr absl::Duration kSlowTime = absl::Seconds(60);
// How long input is read and discarded after the last response. Closing a socket that has unread
// bytes resets it, and the client may then never see the response.
constexpr absl::Duration kLingerTime = absl::Seconds(2);

constexpr size_t kIdleReadBytes = 2 << 10;
constexpr size_t kBodyReadBytes = 64 << 10;

// A request's body. If the body was too large to be read, `size` still reports how large, so that
// the call refuses it with the usual error.
class HttpParcel final : public Parcel {
 public:
  HttpParcel(Buffer<char> body, uint64_t size) : body_(std::move(body)), size_(size) {}

  uint64_t size() const override { return size_; }
  bool is_compressed() const override { return false; }
  absl::StatusOr<std::string_view> Open(uint64_t /*max_bytes*/) override {
    return std::string_view(body_.data(), body_.size());
  }

 private:
  Buffer<char> body_;
  uint64_t size_;
};

std::string PeerOf(const HttpConnection::Socket& socket) {
  IoFault fault;
  const auto peer = socket.remote_endpoint(fault);
  asio::ip::tcp::endpoint tcp;
  if (fault || peer.protocol().family() == AF_UNIX) return "unix:";
  std::memcpy(tcp.data(), peer.data(), peer.size());
  const std::string host = tcp.address().to_string();
  return absl::StrFormat("%s:%d", tcp.address().is_v4() ? "ipv4:" + host : "ipv6:[" + host + "]",
                         tcp.port());
}

class HttpLink final : public HttpConnection,
                       public Link,
                       public std::enable_shared_from_this<HttpLink> {
 public:
  HttpLink(Socket socket, std::shared_ptr<asio::ssl::context> tls, const Site& site,
           std::function<void()> on_end)
      : site_(site),
        on_end_(std::move(on_end)),
        executor_(socket.get_executor()),
        peer_(PeerOf(socket)),
        socket_(std::move(socket)),
        tls_context_(std::move(tls)) {
    if (tls_context_) tls_.emplace(socket_, *tls_context_);
  }

  void Start() override {
    IoFault ignored;  // A Unix socket has no such option.
    std::ignore = socket_.set_option(asio::ip::tcp::no_delay(true), ignored);
    if (!tls_) {
      AwaitRequest();
      return;
    }
    tls_->async_handshake(asio::ssl::stream_base::server,
                          [self = shared_from_this()](IoFault fault) {
                            fault ? self->Close() : self->AwaitRequest();
                          });
  }

  void Close() override {
    const std::shared_ptr self = shared_from_this();
    IoFault ignored;
    std::ignore = socket_.close(ignored);
    expiry_ = absl::InfiniteFuture();
    Interrupt(absl::CancelledError("the connection was closed"));
    if (!call_ && on_end_) std::exchange(on_end_, nullptr)();
  }

  absl::Time idle_since() const override {
    return stage_ == Stage::kHead ? since_ : absl::InfiniteFuture();
  }
  absl::Time expiry() const override { return expiry_; }

 private:
  enum class Stage { kHead, kBody, kWorking, kResponding, kLingering };

  HttpRequest& request() const { return parser_->request(); }

  template <typename Use>
  void WithStream(const Use& use) {
    tls_ ? use(*tls_) : use(socket_);
  }

  void Enter(Stage stage, absl::Duration time) {
    stage_ = stage;
    since_ = absl::Now();
    expiry_ = since_ + time;
  }

  void AwaitRequest() {
    Enter(Stage::kHead, kIdleTime);
    parser_ = std::make_unique<RequestParser>();
    unwanted_ = absl::OkStatus();
    Advance();
  }

  // Parses what has arrived, and asks for more.
  void Advance() {
    if (!socket_.is_open()) return;
    const Stage stage = stage_;
    const auto is_whole = [&] {
      return stage == Stage::kHead ? parser_->has_head() : parser_->is_done() || IsTooLarge();
    };
    if (stage == Stage::kHead && !unread_.empty())
      expiry_ = std::min(expiry_, absl::Now() + kSlowTime);
    std::string_view rest(unread_.data(), unread_.size());
    // Some clients end a body with a line break.
    if (stage == Stage::kHead && request().verb.empty())
      rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of("\r\n")));
    absl::StatusOr<size_t> taken = 1;
    while (taken.value_or(0) > 0 && !rest.empty() && !is_whole()) {
      taken = Guarded([&] { return parser_->Take(rest); });
      rest.remove_prefix(taken.value_or(0));
    }
    if (rest.size() < unread_.size()) unread_.SetEnd(std::ranges::copy(rest, unread_.begin()).out);
    if (!taken.ok()) {
      stage == Stage::kHead ? Refuse(HttpResponse::Failure(taken.status()))
                            : Interrupt(taken.status());
    } else if (is_whole()) {
      stage == Stage::kHead ? Route() : Deliver();
    } else {
      Receive();
    }
  }

  // Starts a read into `unread_`, unless one is under way. Nothing may change `unread_` during the
  // read, so this is called only when it is empty or the parser needs more bytes to go on.
  void Receive() {
    if (std::exchange(is_receiving_, true)) return;
    const size_t room =
        stage_ == Stage::kHead || stage_ == Stage::kWorking ? kIdleReadBytes : kBodyReadBytes;
    if (unread_.empty() && unread_.capacity() > room) unread_ = {};
    WithStream([&](auto& stream) {
      stream.async_read_some(asio::buffer(unread_.Room(room), room),
                             [self = shared_from_this()](IoFault fault, size_t count) {
                               self->is_receiving_ = false;
                               self->unread_.Extend(count);
                               fault ? self->Close() : self->OnReceived();
                             });
    });
  }

  void OnReceived() {
    if (stage_ == Stage::kBody) expiry_ = absl::Now() + kSlowTime;
    if (stage_ == Stage::kHead || stage_ == Stage::kBody) Advance();
    if (stage_ != Stage::kLingering) return;
    unread_.clear();
    Receive();
  }

  void Route() {
    const auto found = site_.routes.find(request().path);
    if (found == site_.routes.end()) {
      const bool is_rpc = request().path.starts_with("/tokenfeed.");
      Refuse(HttpResponse::Failure(404, "there is no endpoint " + Quoted(request().path) +
                                            (is_rpc ? "; streams need gRPC" : "")));
    } else if (const Site::Route& route = found->second;
               route.verb != (request().verb == "HEAD" ? "GET" : request().verb)) {
      HttpResponse response = HttpResponse::Failure(405, found->first + " takes " + route.verb);
      response.allowed_verb = route.verb;
      Refuse(std::move(response));
    } else if (request().is_encoded) {
      Refuse(HttpResponse::Failure(415, "a compressed body is not supported"));
    } else {
      max_body_bytes_ = MaxRequestBytes(route.method, site_.backend.limits);
      Enter(Stage::kWorking, absl::InfiniteDuration());
      ++calls_;
      call_ = NewUnaryCall({site_.backend, route.method, route.metrics, *this});
      call_->OnStart();
    }
  }

  // Answers, counts and logs a request that is rejected before it becomes a call.
  void Refuse(HttpResponse response) {
    const auto code = response.code == 404 ? absl::StatusCode::kUnimplemented
                                           : absl::StatusCode::kInvalidArgument;
    site_.unrouted.count_call(code);
    if (CallLog* const log = site_.backend.log) {
      log->Write({.method = Site::kUnrouted,
                  .code = code,
                  .peer = peer_,
                  .request_id = RequestIdIn(request().request_id),
                  .trace_id = TraceIdIn(request().trace)});
    }
    Respond(std::move(response));
  }

  uint64_t BodyBytes() const {
    return std::max<uint64_t>(request().content_length.value_or(0), request().body.size());
  }
  bool IsTooLarge() const { return BodyBytes() > max_body_bytes_; }

  void Deliver() {
    const uint64_t size = BodyBytes();
    Enter(Stage::kWorking, absl::InfiniteDuration());
    call_->OnRead(std::make_unique<HttpParcel>(std::move(request().body), size));
    // Keep reading while the call works, since only a read shows that the client has gone.
    if (stage_ == Stage::kWorking && unread_.empty()) Receive();
  }

  // Ends the call with `status`, wherever it is.
  void Interrupt(const absl::Status& status) {
    if (!call_ || stage_ == Stage::kResponding || !unwanted_.ok()) return;
    unwanted_ = status;
    call_->OnCancel(status);
    if (stage_ != Stage::kBody) return;
    Enter(Stage::kWorking, absl::InfiniteDuration());
    call_->OnRead(nullptr);
  }

  void Respond(HttpResponse response) {
    Enter(Stage::kResponding, kSlowTime);
    response_ = std::move(response);
    if (!is_continuing_) Send();
  }

  void Send() {
    const bool keeps_alive = parser_->is_done() && request().keeps_alive && !site_.is_draining &&
                             since_ - start_ < site_.max_connection_age;
    head_ = response_.Head(request(), keeps_alive);
    std::vector<asio::const_buffer> pieces = {asio::buffer(head_)};
    if (request().verb == "HEAD") response_.body.clear();
    for (const Buffer<char>& piece : response_.body)
      pieces.emplace_back(piece.data(), piece.size());
    Transmit(pieces, [this, keeps_alive](bool delivered) {
      response_ = {};
      if (call_) std::exchange(call_, nullptr)->OnDone();
      if (!delivered || !socket_.is_open()) {
        Close();
      } else {
        keeps_alive && !site_.is_draining ? AwaitRequest() : Linger();
      }
    });
  }

  void Transmit(const std::vector<asio::const_buffer>& pieces, std::function<void(bool)> then) {
    const auto note_progress = [this](IoFault fault, size_t /*sent*/) -> size_t {
      expiry_ = absl::Now() + kSlowTime;
      return fault ? 0 : 1 << 20;
    };
    WithStream([&](auto& stream) {
      asio::async_write(
          stream, pieces, note_progress,
          [self = shared_from_this(), then](IoFault fault, size_t /*sent*/) { then(!fault); });
    });
  }

  void Linger() {
    Enter(Stage::kLingering, kLingerTime);
    request().body = {};
    IoFault ignored;
    std::ignore = socket_.shutdown(Socket::shutdown_send, ignored);
    if (!is_receiving_) OnReceived();
  }

  std::string_view header(const char* name) const override {
    if (std::string_view(name) == kRequestIdHeader) return request().request_id;
    return std::string_view(name) == kTraceHeader ? request().trace : request().authorization;
  }

  std::string peer() const override { return peer_; }
  absl::Status CheckWanted() const override { return unwanted_; }

  Ledger::Ticket::Abort NewAbort() override {
    return
        [link = weak_from_this(), executor = executor_, call = calls_](const absl::Status& status) {
          asio::post(executor, [link, call, status] {
            const std::shared_ptr self = link.lock();
            if (!self || self->calls_ != call || !self->call_) return;
            self->stage_ == Stage::kResponding ? self->Close() : self->Interrupt(status);
          });
        };
  }

  void Read() override {
    static constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";
    Enter(Stage::kBody, kSlowTime);
    if (!request().expects_continue || request().is_old || IsTooLarge()) {
      Advance();
      return;
    }
    is_continuing_ = true;
    Transmit({asio::buffer(kContinue)}, [this](bool delivered) {
      is_continuing_ = false;
      if (stage_ == Stage::kResponding) {
        Send();
      } else if (stage_ == Stage::kBody) {
        delivered ? Advance() : Close();
      }
    });
  }

  // Unlike the rest of the class, these three may be called from any thread.
  void Write(Payload reply, bool /*more*/) override { Answer(std::move(reply)); }
  void Finish(const absl::Status& status) override { RespondSoon(HttpResponse::Failure(status)); }
  void Answer(Payload reply) override { RespondSoon({.body = std::move(reply)}); }

  void RespondSoon(HttpResponse response) {
    const auto executor = executor_;  // The link may be gone before `dispatch` returns.
    asio::dispatch(executor, [self = shared_from_this(), response = std::move(response)]() mutable {
      self->Respond(std::move(response));
    });
  }

  const Site& site_;
  std::function<void()> on_end_;
  const asio::io_context::executor_type executor_;
  const std::string peer_;
  Socket socket_;
  const std::shared_ptr<asio::ssl::context> tls_context_;
  std::optional<asio::ssl::stream<Socket&>> tls_;

  const absl::Time start_ = absl::Now();
  Stage stage_ = Stage::kHead;
  absl::Time since_ = start_;
  absl::Time expiry_ = start_ + kSlowTime;
  Buffer<char> unread_;
  bool is_receiving_ = false;
  bool is_continuing_ = false;  // While "100 Continue" is being sent.

  std::unique_ptr<RequestParser> parser_;
  uint64_t max_body_bytes_ = 0;
  uint64_t calls_ = 0;
  std::shared_ptr<Events> call_;
  absl::Status unwanted_;
  HttpResponse response_;
  std::string head_;
};

}  // namespace

std::shared_ptr<HttpConnection> HttpConnection::Create(Socket socket,
                                                       std::shared_ptr<asio::ssl::context> tls,
                                                       const Site& site,
                                                       std::function<void()> on_end) {
  return std::make_shared<HttpLink>(std::move(socket), std::move(tls), site, std::move(on_end));
}

}  // namespace tokenfeed::server
