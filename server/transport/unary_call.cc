#include "server/transport/unary_call.h"

#include <optional>
#include <utility>

#include "server/runtime/guarded.h"

namespace tokenfeed::server {
namespace {

using Wait = Admission::Ticket::Wait;

// A request of up to this size is answered sooner than a worker could wake up.
constexpr size_t kTinyBytes = 1024;

// Each step starts the next, so only one thread at a time is in it. It may be deleted as soon as it
// is finished.
class UnaryCall final : public Reactor {
 public:
  UnaryCall(UnaryHandler handler, const NewCall& call)
      : open_(call, /*is_stream=*/false), handler_(handler) {
    if (!Fails(open_.Enter())) StartRead(&message_);
  }

  void OnReadDone(bool ok) override {
    if (Fails(Receive(ok))) return;
    const Lane lane = LaneForRequest(message_.Length());
    WorkerPool::Task task = open_.Timed(lane, [this, lane] { Run(lane); });
    if (message_.Length() <= kTinyBytes) {
      open_.pool().RunOrPost(std::move(task));
    } else {
      open_.pool().Post(lane, std::move(task));
    }
  }

  void OnDone() override {
    if (answered_) open_.metrics().blocked.Add(absl::Now() - *answered_);
    open_.Close(code_);
    delete this;
  }

 private:
  // Finishes the call if `status` is an error.
  bool Fails(const absl::Status& status) {
    if (status.ok()) return false;
    code_ = status.code();
    Finish(ToGrpc(status));
    return true;
  }

  absl::Status Receive(bool arrived) {
    open_.ticket().Await(Wait::kNothing);
    TF_RETURN_IF_ERROR(open_.CheckWanted());
    if (!arrived) return absl::InvalidArgumentError("the call has no request");
    TF_RETURN_IF_ERROR(open_.Admit(message_));
    return open_.ticket().Hold(message_.Length());
  }

  void Run(Lane lane) {
    absl::StatusOr<Reply> reply = Guarded([&] { return Plan(); });
    if (Fails(reply.status())) return;
    if (lane == Lane::kLarge || LaneForReply(reply->bytes) == Lane::kSmall) {
      Answer(*std::move(reply));
      return;
    }
    open_.pool().Post(Lane::kLarge,
                      open_.Timed(Lane::kLarge, [this, reply = *std::move(reply)]() mutable {
                        Answer(std::move(reply));
                      }));
  }

  absl::StatusOr<Reply> Plan() {
    TF_ASSIGN_OR_RETURN(const grpc::Slice request, open_.Flatten(message_));
    TF_ASSIGN_OR_RETURN(Reply reply, handler_(ViewOf(request), open_.call()));
    TF_RETURN_IF_ERROR(open_.Admit(reply));
    // The request is about to be freed, and its tokens stand in its place.
    TF_RETURN_IF_ERROR(open_.ticket().Hold(request.size() + reply.bytes));
    return reply;
  }

  void Answer(Reply reply) {
    if (Fails(Guarded([&] { return Write(std::move(reply)); }))) return;
    open_.ticket().Await(Wait::kClient);
    answered_ = absl::Now();
    StartWriteAndFinish(&message_, grpc::WriteOptions(), grpc::Status::OK);
  }

  absl::Status Write(Reply reply) {
    TF_ASSIGN_OR_RETURN(grpc::ByteBuffer response, open_.Write(std::move(reply)));
    TF_RETURN_IF_ERROR(open_.ticket().Hold(response.Length()));
    open_.metrics().sent_bytes.Add(response.Length());
    message_.Swap(&response);
    return absl::OkStatus();
  }

  OpenCall open_;
  UnaryHandler handler_;
  grpc::ByteBuffer message_;  // The request, and then the reply.
  std::optional<absl::Time> answered_;
  absl::StatusCode code_ = absl::StatusCode::kOk;
};

}  // namespace

Reactor* StartUnaryCall(UnaryHandler handler, const NewCall& call) {
  return new UnaryCall(handler, call);
}

}  // namespace tokenfeed::server
