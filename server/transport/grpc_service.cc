#include "server/transport/grpc_service.h"

#include <grpc/grpc.h>

#include <chrono>
#include <memory>
#include <utility>
#include <vector>

#include "core/text/utf8.h"
#include "server/calls/stream_call.h"
#include "server/calls/unary_call.h"
#include "server/transport/grpc_parcel.h"

namespace tokenfeed::server {
namespace {

grpc::Slice ToSlice(Buffer<char> piece) {
  // Below this, a copy costs less than the two allocations that handing it over takes.
  constexpr size_t kMinDonatedBytes = 512;
  if (piece.size() < kMinDonatedBytes) return {piece.data(), piece.size()};
  auto* owner = new Buffer<char>(std::move(piece));
  return {owner->data(), owner->size(),
          [](void* buffer) { delete static_cast<Buffer<char>*>(buffer); }, owner};
}

// It lasts until gRPC is done with the call, and then deletes itself.
class GrpcLink final : public grpc::ServerGenericBidiReactor, private Link {
 public:
  GrpcLink(grpc::CallbackServerContext& context, const Backend& backend, const Method& method,
           const MethodMetrics& metrics)
      : context_(context) {
    const NewCall call{backend, method, metrics, *this};
    const bool unary = std::holds_alternative<UnaryHandler>(method.handler);
    call_ = unary ? NewUnaryCall(call) : NewStreamCall(call);
    call_->OnStart();
  }

  void OnReadDone(bool ok) override { call_->OnRead(ok ? TakeParcel(incoming_) : nullptr); }

  void OnWriteDone(bool ok) override {
    outgoing_.Clear();
    call_->OnWritten(ok);
  }

  void OnCancel() override { call_->OnCancel(WhyUnwanted()); }

  void OnDone() override {
    call_->OnDone();
    delete this;
  }

 private:
  using Reactor = grpc::ServerGenericBidiReactor;

  bool IsLate() const { return context_.deadline() <= std::chrono::system_clock::now(); }

  absl::Status WhyUnwanted() const {
    return IsLate() ? absl::DeadlineExceededError("the call's deadline has passed")
                    : absl::CancelledError("the call was cancelled");
  }

  absl::Status CheckWanted() const override {
    return IsLate() || context_.IsCancelled() ? WhyUnwanted() : absl::OkStatus();
  }

  std::string_view header(const char* name) const override {
    const auto& headers = context_.client_metadata();
    const auto found = headers.find(name);
    if (found == headers.end()) return {};
    return {found->second.data(), found->second.size()};
  }

  std::string peer() const override { return context_.peer(); }

  // Before a reply, the id goes into the headers. A call that fails without one has it in the
  // trailers instead, since clients do not retry a call that has sent headers.
  void EchoRequestId(bool in_headers) {
    const std::string_view id = RequestIdIn(header(kRequestIdHeader));
    if (id.empty() || has_written_) return;
    if (in_headers) {
      context_.AddInitialMetadata(kRequestIdHeader, std::string(id));
    } else {
      context_.AddTrailingMetadata(kRequestIdHeader, std::string(id));
    }
  }

  // Finish would wait behind a reply that the client does not take, and TryCancel has no status.
  Ledger::Ticket::Abort NewAbort() override {
    grpc_call_ref(context_.c_call());
    const std::shared_ptr<grpc_call> call(context_.c_call(), grpc_call_unref);
    return [call](const absl::Status& status) {
      grpc_call_cancel_with_status(call.get(), static_cast<grpc_status_code>(status.code()),
                                   std::string(status.message()).c_str(), nullptr);
    };
  }

  void Read() override { StartRead(&incoming_); }

  void Write(Payload reply, bool more) override {
    EchoRequestId(/*in_headers=*/true);
    // Small replies that are ready together leave in one system call. The first must not be held:
    // it ends only when the call's headers have left, which then nothing would make them do.
    const bool hold = std::exchange(has_written_, true) && more;
    StartWrite(Load(std::move(reply)),
               hold ? grpc::WriteOptions().set_buffer_hint() : grpc::WriteOptions());
  }

  void Finish(const absl::Status& status) override {
    EchoRequestId(/*in_headers=*/false);
    Reactor::Finish(ToGrpc(status));
  }

  void Answer(Payload reply) override {
    EchoRequestId(/*in_headers=*/true);
    StartWriteAndFinish(Load(std::move(reply)), grpc::WriteOptions(), grpc::Status::OK);
  }

  // The slices own the payload's buffers.
  const grpc::ByteBuffer* Load(Payload reply) {
    std::vector<grpc::Slice> slices;
    slices.reserve(reply.size());
    for (Buffer<char>& piece : reply) {
      if (!piece.empty()) slices.push_back(ToSlice(std::move(piece)));
    }
    grpc::ByteBuffer(slices.data(), slices.size()).Swap(&outgoing_);
    return &outgoing_;
  }

  grpc::CallbackServerContext& context_;
  std::shared_ptr<Link::Events> call_;
  grpc::ByteBuffer incoming_;
  grpc::ByteBuffer outgoing_;
  bool has_written_ = false;
};

}  // namespace

grpc::Status ToGrpc(const absl::Status& status) {
  // Clients take 8 KiB of headers, in which a byte may need three.
  constexpr size_t kMaxMessageBytes = 2000;
  if (status.ok()) return grpc::Status::OK;
  const std::string_view whole(status.message().data(), status.message().size());
  const std::string_view kept = whole.substr(0, utf8::Floor(whole, kMaxMessageBytes));
  std::string message;
  utf8::AppendLossy(kept, message);
  if (kept.size() < whole.size()) message += "...";
  return {static_cast<grpc::StatusCode>(status.code()), message};
}

void GrpcService::Add(Method method, Metrics& metrics) {
  const std::string path = "/" + method.service + "/" + method.name;
  MethodMetrics series = metrics.ForMethod(method.name);
  routes_.emplace(path, Route{std::move(method), std::move(series)});
}

grpc::ServerGenericBidiReactor* GrpcService::CreateReactor(
    grpc::GenericCallbackServerContext* context) {
  const auto route = routes_.find(context->method());
  if (route == routes_.end()) return CallbackGenericService::CreateReactor(context);
  return new GrpcLink(*context, backend_, route->second.method, route->second.metrics);
}

}  // namespace tokenfeed::server
