#include "server/calls/unary_call.h"

#include <optional>
#include <utility>

#include "core/base/status.h"

namespace tokenfeed::server {
namespace {

using Wait = Ledger::Ticket::Wait;

// A request of up to kTinyRequestBytes may run on the transport's thread, as it takes less time
// than waking another. If its reply is planned at more than kTinyReplyBytes, making that is posted
// as a task.
constexpr uint64_t kTinyRequestBytes = 1024;
constexpr uint64_t kTinyReplyBytes = 256 << 10;

// Each step starts the next, so only one thread at a time runs in a UnaryCall, apart from OnCancel.
// The object may be destroyed as soon as Finish or Answer is called on its link, so no member may
// be touched after that.
class UnaryCall final : public Link::Events {
 public:
  explicit UnaryCall(const NewCall& call)
      : open_(call), handler_(std::get<UnaryHandler>(call.method.handler)) {}

  void OnStart() override {
    if (!Fails(open_.Enter())) open_.link().Read();
  }

  void OnRead(std::unique_ptr<Parcel> request) override {
    request_ = std::move(request);
    if (Fails(Receive())) return;
    const auto task = [this](Worker& worker) { Run(worker); };
    // If requests may bring chat templates, even a tiny one can run for long, and the transport's
    // thread cannot be paused.
    if (request_->size() <= kTinyRequestBytes && !request_->is_compressed() &&
        !open_.limits().allow_request_templates) {
      open_.job().RunOrPost(task);
    } else {
      open_.job().Post(task, ExpectedForRequest(request_->size()));
    }
  }

  void OnCancel(const absl::Status& status) override { open_.job().Stop(status); }

  void OnDone() override {
    if (answered_) open_.metrics().blocked.Add(absl::Now() - *answered_);
    open_.Close(code_);
  }

 private:
  // Finishes the call if `status` is an error.
  bool Fails(const absl::Status& status) {
    if (status.ok()) return false;
    request_.reset();
    code_ = status.code();
    open_.link().Finish(status);
    return true;
  }

  absl::Status Receive() {
    open_.ticket().Await(Wait::kNothing);
    TF_RETURN_IF_ERROR(open_.link().CheckWanted());
    if (!request_) return absl::InvalidArgumentError("the call has no request");
    TF_RETURN_IF_ERROR(open_.CheckSize(*request_));
    return open_.ticket().Hold(request_->size());
  }

  void Run(Worker& worker) {
    absl::StatusOr<Reply> reply = Plan(worker);
    request_.reset();
    if (Fails(reply.status())) return;
    const WorkerTime expected = ExpectedForReply(reply->bytes);
    if (reply->bytes <= kTinyReplyBytes) {
      Answer(*std::move(reply), worker);
    } else if (worker.is_borrowed()) {
      open_.job().Post([this, reply = *std::move(reply)](
                           Worker& next) mutable { Answer(std::move(reply), next); },
                       expected);
    } else {
      open_.job().Expect(expected);
      Answer(*std::move(reply), worker);
    }
  }

  absl::StatusOr<Reply> Plan(Worker& worker) {
    TF_ASSIGN_OR_RETURN(const std::string_view request, open_.Open(*request_, worker));
    if (request_->is_compressed()) TF_RETURN_IF_ERROR(open_.ticket().Hold(request.size()));
    TF_ASSIGN_OR_RETURN(Reply reply,
                        worker.Run([&] { return handler_(request, open_.On(worker)); }));
    TF_RETURN_IF_ERROR(open_.CheckSize(reply));
    // The request is about to be freed, but its size stays on the ticket as an estimate of the
    // tokens that the plan holds.
    TF_RETURN_IF_ERROR(open_.ticket().Hold(request.size() + reply.bytes));
    return reply;
  }

  void Answer(Reply reply, Worker& worker) {
    absl::StatusOr<Payload> payload = open_.Make(std::move(reply), worker);
    if (Fails(payload.status())) return;
    const uint64_t size = SizeOf(*payload);
    if (Fails(open_.ticket().Hold(size))) return;
    open_.CountSent(size);
    open_.ticket().Await(Wait::kReader);
    answered_ = absl::Now();
    open_.link().Answer(*std::move(payload));
  }

  OpenCall open_;
  const UnaryHandler& handler_;
  std::unique_ptr<Parcel> request_;
  std::optional<absl::Time> answered_;
  absl::StatusCode code_ = absl::StatusCode::kOk;
};

}  // namespace

std::shared_ptr<Link::Events> NewUnaryCall(const NewCall& call) {
  return std::make_shared<UnaryCall>(call);
}

}  // namespace tokenfeed::server
