#include "server/transport/call.h"

#include <grpc/grpc.h>

#include <chrono>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/text/utf8.h"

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

Lane LaneForRequest(uint64_t bytes) { return bytes <= 64 << 10 ? Lane::kSmall : Lane::kLarge; }
Lane LaneForReply(uint64_t bytes) { return bytes <= 1 << 20 ? Lane::kSmall : Lane::kLarge; }

OpenCall::OpenCall(const NewCall& call, bool is_stream)
    : backend_(call.backend),
      metrics_(call.metrics),
      context_(call.context),
      ticket_(call.backend.admission, is_stream) {}

absl::Status OpenCall::Enter() {
  if (backend_.token != nullptr) {
    const auto& headers = context_.client_metadata();
    const auto header = headers.find(BearerToken::kHeader);
    const grpc::string_ref value = header == headers.end() ? "" : header->second;
    TF_RETURN_IF_ERROR(backend_.token->Check({value.data(), value.size()}));
  }
  // Finish would wait behind a reply that the client does not take, and TryCancel has no status.
  grpc_call_ref(context_.c_call());
  const std::shared_ptr<grpc_call> call(context_.c_call(), grpc_call_unref);
  return ticket_.Enter([call](const absl::Status& status) {
    grpc_call_cancel_with_status(call.get(), static_cast<grpc_status_code>(status.code()),
                                 std::string(status.message()).c_str(), nullptr);
  });
}

absl::Status OpenCall::CheckWanted() const {
  if (context_.deadline() <= std::chrono::system_clock::now()) {
    return absl::DeadlineExceededError("the call's deadline has passed");
  }
  return context_.IsCancelled() ? absl::CancelledError("the call was cancelled") : absl::OkStatus();
}

absl::Status OpenCall::Admit(const grpc::ByteBuffer& request) const {
  metrics_.received_bytes.Add(request.Length());
  return backend_.limits.CheckRequest(request.Length());
}

absl::StatusOr<grpc::Slice> OpenCall::Flatten(grpc::ByteBuffer& request) const {
  grpc::ByteBuffer received;
  received.Swap(&request);
  TF_RETURN_IF_ERROR(CheckWanted());
  grpc::Slice slice;
  if (received.TrySingleSlice(&slice).ok() || received.DumpToSingleSlice(&slice).ok()) return slice;
  return absl::CancelledError("the call ended before its request arrived");
}

absl::StatusOr<grpc::ByteBuffer> OpenCall::Write(Reply reply) {
  TF_ASSIGN_OR_RETURN(Payload payload, reply.write(call()));
  std::vector<grpc::Slice> slices;
  slices.reserve(payload.size());
  for (Buffer<char>& piece : payload) {
    if (!piece.empty()) slices.push_back(ToSlice(std::move(piece)));
  }
  return grpc::ByteBuffer(slices.data(), slices.size());
}

void OpenCall::Close(absl::StatusCode code) {
  metrics_.durations.Add(absl::Now() - arrival_);
  const absl::Status ending = ticket_.Leave();
  metrics_.count_call(ending.ok() ? code : ending.code());
}

absl::Status OpenCall::ForEach(size_t count, absl::FunctionRef<void(size_t)> slice) {
  return backend_.pool.ForEach(count, slice, [this] { return CheckWanted(); });
}

}  // namespace tokenfeed::server
