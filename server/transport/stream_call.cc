#include "server/transport/stream_call.h"

#include <grpcpp/alarm.h>

#include <deque>
#include <optional>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"

#include "server/runtime/guarded.h"

namespace tokenfeed::server {
namespace {

using Wait = Admission::Ticket::Wait;

// A turn starts only while fewer bytes than this wait to be sent, and ends once it has added as
// many. So a stream that always has work still takes turns with other calls.
constexpr uint64_t kTurnBytes = 1 << 20;

uint64_t WeightOf(const grpc::ByteBuffer& reply) {
  constexpr uint64_t kOverheadBytes = 512;
  return reply.Length() + kOverheadBytes;
}

// gRPC's reactions and the workers only change the state, and then call Advance, which starts
// whatever the state allows. The handler runs in turns, one at a time.
class StreamCall final : public Reactor, public std::enable_shared_from_this<StreamCall> {
 public:
  StreamCall(std::unique_ptr<StreamHandler> handler, const NewCall& call)
      : open_(call, /*is_stream=*/true), handler_(std::move(handler)) {}

  void Start() {
    self_ = shared_from_this();
    Update([&] { Fail(open_.Enter()); });
  }

  void OnReadDone(bool ok) override {
    Update([&] {
      inbox_ = ok ? Inbox::kFull : Inbox::kEnded;
      NoteProgress();
      if (!ok) return;
      absl::Status status = open_.Admit(incoming_);
      if (status.ok()) status = Hold(held_.incoming, incoming_.Length());
      if (!status.ok()) incoming_.Clear();
      Fail(status);
    });
  }

  void OnWriteDone(bool ok) override {
    Update([&] {
      writing_ = false;
      NoteProgress();
      if (ok) open_.metrics().sent_bytes.Add(outgoing_.Length());
      Hold(held_.unsent, held_.unsent - WeightOf(outgoing_)).IgnoreError();
      outgoing_.Clear();
      broken_ = broken_ || !ok;
    });
  }

  void OnCancel() override {
    Update([&] { broken_ = true; });
  }

  void OnDone() override {
    const std::shared_ptr<StreamCall> self = std::move(self_);
    open_.Close(final_code_);
  }

 private:
  enum class Inbox { kEmpty, kReading, kFull, kEnded };
  enum class Action { kNone, kRead, kWrite, kWork, kFinish };
  // What a turn begins by giving the handler.
  enum class Cue { kNothing, kRequest, kEnd };
  // Why a turn ended.
  enum class Pause { kHungry, kMore, kLargeReply, kNoRoom, kDone };

  // The bytes that the stream answers for.
  struct Held {
    uint64_t incoming = 0;
    uint64_t request = 0;  // That a turn is about to give the handler.
    uint64_t handler = 0;
    uint64_t unsent = 0;  // Replies, from when they are planned.
  };

  template <typename Change>
  void Update(Change change) ABSL_LOCKS_EXCLUDED(mutex_) {
    const absl::MutexLock lock(&mutex_);
    change();
    Advance();
  }

  // gRPC may react before it returns, so it is called without the lock. Only one thread does so at
  // a time, which keeps everything else before Finish.
  void Advance() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (std::exchange(advancing_, true)) return;
    for (Action action = NextAction(); action != Action::kNone; action = NextAction()) {
      const bool more_to_write = !outbox_.empty();
      mutex_.Unlock();
      Perform(action, more_to_write);
      mutex_.Lock();
    }
    advancing_ = false;
    NoteWait();
  }

  // The first error stands.
  void Fail(const absl::Status& status) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (!status.ok() && (!outcome_ || outcome_->ok())) outcome_ = status;
  }

  // Sets a part of `held_`, if the server has the room.
  absl::Status Hold(uint64_t& part, uint64_t bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (part == bytes) return absl::OkStatus();
    const uint64_t rest = held_.incoming + held_.request + held_.handler + held_.unsent - part;
    TF_RETURN_IF_ERROR(open_.ticket().Hold(rest + bytes));
    part = bytes;
    return absl::OkStatus();
  }

  // Notes if the stream can do nothing until its client does.
  void NoteWait() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (wait_ != Wait::kNothing || working_ || finished_) return;
    if (!writing_ && inbox_ != Inbox::kReading) return;
    open_.ticket().Await(wait_ = Wait::kClient);
    if (writing_) blocked_since_ = absl::Now();
  }

  void NoteProgress() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (std::exchange(wait_, Wait::kNothing) != Wait::kNothing) open_.ticket().Await(wait_);
    if (blocked_since_) open_.metrics().blocked.Add(absl::Now() - *blocked_since_);
    blocked_since_.reset();
  }

  Action NextAction() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (finished_) return Action::kNone;
    if (!broken_ && !writing_ && !outbox_.empty()) {
      outgoing_.Swap(&outbox_.front());
      outbox_.pop_front();
      outbox_bytes_ -= WeightOf(outgoing_);
      writing_ = true;
      return Action::kWrite;
    }
    if (broken_ || outcome_) {
      finished_ = !working_ && !writing_;
      return finished_ ? Action::kFinish : Action::kNone;
    }
    if (!working_ && outbox_bytes_ < kTurnBytes && PrepareTurn()) return Action::kWork;
    if (inbox_ != Inbox::kEmpty) return Action::kNone;
    inbox_ = Inbox::kReading;
    return Action::kRead;
  }

  // Returns whether the handler has anything to do.
  bool PrepareTurn() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    cue_ = Cue::kNothing;
    if (pause_ == Pause::kLargeReply) {
      lane_ = Lane::kLarge;
    } else if (pause_ == Pause::kNoRoom) {
      if (writing_) return false;
    } else if (pause_ == Pause::kHungry) {
      if (inbox_ == Inbox::kFull) {
        cue_ = Cue::kRequest;
        request_.Swap(&incoming_);
        held_.request = std::exchange(held_.incoming, 0);
        lane_ = LaneForRequest(request_.Length());
        inbox_ = Inbox::kEmpty;
      } else if (inbox_ == Inbox::kEnded && !ended_) {
        cue_ = Cue::kEnd;
      } else if (!std::exchange(alarm_rang_, false)) {
        return false;
      }
    }
    NoteProgress();
    return working_ = true;
  }

  void Perform(Action action, bool more_to_write) ABSL_NO_THREAD_SAFETY_ANALYSIS {
    switch (action) {
      case Action::kRead:
        StartRead(&incoming_);
        break;
      case Action::kWrite:
        // Small replies that are ready together leave in one system call. The first must not be
        // held: it ends only when the call's headers have left, which then nothing would make them
        // do.
        StartWrite(&outgoing_, std::exchange(has_written_, true) && more_to_write
                                   ? grpc::WriteOptions().set_buffer_hint()
                                   : grpc::WriteOptions());
        break;
      case Action::kWork:
        open_.pool().Post(lane_,
                          open_.Timed(lane_, [self = shared_from_this()] { self->TakeTurn(); }));
        break;
      default:
        End();
    }
  }

  void End() ABSL_LOCKS_EXCLUDED(mutex_) {
    absl::Status status = open_.CheckWanted();
    {
      const absl::MutexLock lock(&mutex_);
      status.Update(broken_ ? absl::CancelledError("the stream was cut off") : *outcome_);
    }
    final_code_ = status.code();
    Finish(ToGrpc(status));
  }

  void TakeTurn() {
    const absl::StatusOr<Pause> pause = Guarded([&] { return RunHandler(); });
    Update([&] {
      working_ = false;
      Fail(pause.status());
      pause_ = pause.value_or(Pause::kDone);
      if (pause_ == Pause::kDone && !outcome_) outcome_ = absl::OkStatus();
    });
  }

  absl::StatusOr<Pause> RunHandler() {
    TF_RETURN_IF_ERROR(GiveCue());
    for (uint64_t written = 0; written < kTurnBytes;) {
      if (!reply_) {
        TF_ASSIGN_OR_RETURN(reply_, handler_->Next());
      }
      TF_RETURN_IF_ERROR(HoldForHandler());
      if (!reply_) {
        const absl::Time due = handler_->due();
        SetAlarm(due);
        return ended_ && due == absl::InfiniteFuture() ? Pause::kDone : Pause::kHungry;
      }
      TF_RETURN_IF_ERROR(open_.Admit(*reply_));
      if (lane_ == Lane::kSmall && LaneForReply(reply_->bytes) == Lane::kLarge) {
        return Pause::kLargeReply;
      }
      TF_ASSIGN_OR_RETURN(const bool has_room, HoldForReply());
      if (!has_room) return Pause::kNoRoom;
      TF_ASSIGN_OR_RETURN(const uint64_t weight, WriteReply());
      written += weight;
    }
    return Pause::kMore;
  }

  absl::Status HoldForHandler() {
    const uint64_t bytes = handler_->held_bytes();
    const absl::MutexLock lock(&mutex_);
    held_.handler += std::exchange(held_.request, 0);
    return Hold(held_.handler, bytes);
  }

  // Returns false if the stream's own replies must leave first.
  absl::StatusOr<bool> HoldForReply() {
    const absl::MutexLock lock(&mutex_);
    absl::Status status = Hold(held_.unsent, held_.unsent + reply_->bytes);
    if (status.ok() || held_.unsent > 0) return status.ok();
    return status;
  }

  // Returns the reply's weight.
  absl::StatusOr<uint64_t> WriteReply() {
    const uint64_t planned = reply_->bytes;
    TF_ASSIGN_OR_RETURN(grpc::ByteBuffer reply, open_.Write(*std::exchange(reply_, std::nullopt)));
    const uint64_t weight = WeightOf(reply);
    const absl::MutexLock lock(&mutex_);
    TF_RETURN_IF_ERROR(Hold(held_.unsent, held_.unsent - planned + weight));
    outbox_bytes_ += weight;
    outbox_.emplace_back().Swap(&reply);
    Advance();
    return weight;
  }

  absl::Status GiveCue() {
    if (cue_ == Cue::kNothing) return absl::OkStatus();
    if (cue_ == Cue::kEnd) {
      ended_ = true;
      return handler_->End();
    }
    TF_ASSIGN_OR_RETURN(const grpc::Slice request, open_.Flatten(request_));
    return handler_->Take(ViewOf(request), open_.call());
  }

  // An alarm that is already set rings no later, and the turn that it causes sets the next.
  void SetAlarm(absl::Time due) {
    if (due == absl::InfiniteFuture() || alarm_set_.exchange(true)) return;
    alarm_.emplace().Set(absl::ToChronoTime(due), [weak = weak_from_this()](bool /*expired*/) {
      const std::shared_ptr<StreamCall> self = weak.lock();
      if (!self) return;
      self->alarm_set_ = false;
      self->Update([&] { self->alarm_rang_ = true; });
    });
  }

  OpenCall open_;
  std::shared_ptr<StreamCall> self_;  // Until gRPC is done with the call.
  absl::StatusCode final_code_ = absl::StatusCode::kOk;
  grpc::ByteBuffer incoming_;  // gRPC's while it reads.
  grpc::ByteBuffer outgoing_;  // gRPC's while it writes.
  bool has_written_ = false;   // Belongs to the thread that is advancing.

  // These belong to the turn that is running.
  std::unique_ptr<StreamHandler> handler_;
  Cue cue_ = Cue::kNothing;
  Lane lane_ = Lane::kSmall;
  grpc::ByteBuffer request_;
  std::optional<Reply> reply_;  // Planned, and left for a later turn.
  bool ended_ = false;
  std::optional<grpc::Alarm> alarm_;
  std::atomic<bool> alarm_set_ = false;

  absl::Mutex mutex_;
  Inbox inbox_ ABSL_GUARDED_BY(mutex_) = Inbox::kEmpty;
  std::deque<grpc::ByteBuffer> outbox_ ABSL_GUARDED_BY(mutex_);
  uint64_t outbox_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  Held held_ ABSL_GUARDED_BY(mutex_);
  Wait wait_ ABSL_GUARDED_BY(mutex_) = Wait::kFirstRequest;
  std::optional<absl::Time> blocked_since_ ABSL_GUARDED_BY(mutex_);
  Pause pause_ ABSL_GUARDED_BY(mutex_) = Pause::kHungry;
  std::optional<absl::Status> outcome_ ABSL_GUARDED_BY(mutex_);  // Once the handler is through.
  bool advancing_ ABSL_GUARDED_BY(mutex_) = false;
  bool working_ ABSL_GUARDED_BY(mutex_) = false;
  bool writing_ ABSL_GUARDED_BY(mutex_) = false;
  bool alarm_rang_ ABSL_GUARDED_BY(mutex_) = false;
  bool broken_ ABSL_GUARDED_BY(mutex_) = false;  // Nothing more can be sent.
  bool finished_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace

Reactor* StartStreamCall(std::unique_ptr<StreamHandler> handler, const NewCall& call) {
  const auto stream = std::make_shared<StreamCall>(std::move(handler), call);
  stream->Start();
  return stream.get();
}

}  // namespace tokenfeed::server
