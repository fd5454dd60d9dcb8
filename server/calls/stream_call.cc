#include "server/calls/stream_call.h"

#include <atomic>
#include <list>
#include <optional>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"

#include "core/base/status.h"

namespace tokenfeed::server {
namespace {

using Wait = Ledger::Ticket::Wait;

// A turn is one task in which the handler runs. It starts only while fewer than kTurnBytes of
// replies wait to be sent, and ends once it has added that many. It also ends after kTurnTime, so
// that a stream is seldom paused in mid-turn, where it would hold a thread.
constexpr uint64_t kTurnBytes = 1 << 20;
constexpr absl::Duration kTurnTime = absl::Milliseconds(5);

// The memory that a queued reply is assumed to take besides its bytes.
constexpr uint64_t kOverheadBytes = 512;

// The link's events and the workers only change the state, and then call Advance, which starts
// whatever the state allows. The handler runs in turns, one at a time.
class StreamCall final : public Link::Events, public std::enable_shared_from_this<StreamCall> {
 public:
  explicit StreamCall(const NewCall& call)
      : open_(call), handler_(std::get<NewStreamHandler>(call.method.handler)()) {}

  void OnStart() override {
    handler_->Open([weak = weak_from_this()] { Wake(weak, /*by_alarm=*/false); });
    Update([&] { Fail(open_.Enter()); });
  }

  void OnRead(std::unique_ptr<Parcel> request) override {
    Update([&] {
      inbox_ = request ? Inbox::kFull : Inbox::kEnded;
      NoteProgress();
      if (!request) return;
      absl::Status status = open_.CheckSize(*request);
      if (status.ok()) status = Hold(held_.incoming, request->size());
      if (status.ok()) incoming_ = std::move(request);
      Fail(status);
    });
  }

  void OnWritten(bool delivered) override {
    Update([&] {
      const uint64_t size = *std::exchange(writing_, std::nullopt);
      NoteProgress();
      if (delivered) open_.CountSent(size);
      Hold(held_.unsent, held_.unsent - size - kOverheadBytes).IgnoreError();
      broken_ = broken_ || !delivered;
    });
  }

  void OnCancel(const absl::Status& status) override {
    open_.job().Stop(status);
    Update([&] { broken_ = true; });
  }

  void OnDone() override {
    if (alarm_) open_.timers().Cancel(*alarm_);
    handler_.reset();
    open_.Close(final_code_);
  }

 private:
  enum class Inbox { kEmpty, kReading, kFull, kEnded };
  enum class Action { kNone, kRead, kWrite, kWork, kFinish };
  // What the handler is given at the start of a turn: nothing, a request, or the end of the
  // requests.
  enum class Cue { kNothing, kRequest, kEnd };
  // Why a turn ended. kHungry: the handler has nothing to send until a request comes or it is
  // woken. kMore: the turn used up its bytes or its time. kNoRoom: the ledger has no room for the
  // next reply until earlier ones are sent. kDone: the handler has finished or failed.
  enum class Pause { kHungry, kMore, kNoRoom, kDone };

  // The bytes that the stream holds on its ticket, by where they are.
  struct Held {
    uint64_t incoming = 0;
    uint64_t request = 0;  // The request that a turn is about to give the handler.
    uint64_t handler = 0;
    uint64_t unsent = 0;  // Replies, from when they are planned.
  };

  static void Wake(const std::weak_ptr<StreamCall>& weak, bool by_alarm) {
    const std::shared_ptr<StreamCall> self = weak.lock();
    if (!self) return;
    if (by_alarm) self->alarm_set_ = false;
    self->Update([&] { self->woken_ = true; });
  }

  template <typename Change>
  void Update(Change change) ABSL_LOCKS_EXCLUDED(mutex_) {
    const absl::MutexLock lock(&mutex_);
    change();
    Advance();
  }

  // Starts every action that the state allows. The link may deliver an event before its method
  // returns, so it is called without the lock. Only one thread advances at a time, which ensures
  // that no other call to the link overlaps or follows Finish.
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

  // Records `status` as the call's outcome if it is the first error.
  void Fail(const absl::Status& status) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (!status.ok() && (!outcome_ || outcome_->ok())) outcome_ = status;
  }

  // Sets `part`, a member of `held_`, to `bytes`. Fails, changing nothing, if the ledger has no
  // room.
  absl::Status Hold(uint64_t& part, uint64_t bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (part == bytes) return absl::OkStatus();
    const uint64_t rest = held_.incoming + held_.request + held_.handler + held_.unsent - part;
    TF_RETURN_IF_ERROR(open_.ticket().Hold(rest + bytes));
    part = bytes;
    return absl::OkStatus();
  }

  // Tells the ledger if the stream can now do nothing until its client sends or reads.
  void NoteWait() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (wait_ != Wait::kNothing || working_ || finished_) return;
    if (!writing_ && inbox_ != Inbox::kReading) return;
    const Wait reader = inbox_ == Inbox::kFull ? Wait::kReaderWhoWrites : Wait::kReader;
    open_.ticket().Await(wait_ = writing_ ? reader : Wait::kNextRequest);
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
      outgoing_ = std::move(outbox_.front());
      outbox_.pop_front();
      writing_ = SizeOf(outgoing_);
      outbox_bytes_ -= *writing_ + kOverheadBytes;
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
    if (pause_ == Pause::kNoRoom) {
      if (writing_) return false;
    } else if (pause_ == Pause::kHungry) {
      if (inbox_ == Inbox::kFull) {
        cue_ = Cue::kRequest;
        request_ = std::move(incoming_);
        held_.request = std::exchange(held_.incoming, 0);
        inbox_ = Inbox::kEmpty;
      } else if (inbox_ == Inbox::kEnded && !ended_) {
        cue_ = Cue::kEnd;
      } else if (!std::exchange(woken_, false)) {
        return false;
      }
    }
    NoteProgress();
    return working_ = true;
  }

  void Perform(Action action, bool more_to_write) {
    switch (action) {
      case Action::kRead:
        open_.link().Read();
        break;
      case Action::kWrite:
        open_.link().Write(std::move(outgoing_), more_to_write);
        break;
      case Action::kWork:
        open_.job().Post([self = shared_from_this()](Worker& worker) { self->TakeTurn(worker); },
                         ExpectedForRequest(request_ ? request_->size() : 0));
        break;
      default:
        End();
    }
  }

  void End() ABSL_LOCKS_EXCLUDED(mutex_) {
    absl::Status status = open_.link().CheckWanted();
    {
      const absl::MutexLock lock(&mutex_);
      status.Update(broken_ ? absl::CancelledError("the stream was cut off") : *outcome_);
    }
    final_code_ = status.code();
    open_.link().Finish(status);
  }

  void TakeTurn(Worker& worker) {
    const absl::StatusOr<Pause> pause = RunHandler(worker);
    if (pause.value_or(Pause::kDone) == Pause::kDone) {
      // Free the handler now, since the client may take long to read the last replies.
      reply_.reset();
      handler_.reset();
    }
    Update([&] {
      working_ = false;
      Fail(pause.status());
      pause_ = pause.value_or(Pause::kDone);
      if (pause_ == Pause::kDone && !outcome_) outcome_ = absl::OkStatus();
    });
  }

  absl::StatusOr<Pause> RunHandler(Worker& worker) {
    TF_RETURN_IF_ERROR(GiveCue(worker));
    const absl::Time end = absl::Now() + kTurnTime;
    uint64_t written = 0;
    do {
      if (!reply_) {
        TF_ASSIGN_OR_RETURN(reply_, worker.Run([&] { return handler_->Next(); }));
      }
      TF_RETURN_IF_ERROR(HoldForHandler());
      if (!reply_) {
        const absl::Time due = handler_->due();
        SetAlarm(due);
        const bool is_done = handler_->is_over() || (ended_ && due == absl::InfiniteFuture());
        return is_done ? Pause::kDone : Pause::kHungry;
      }
      TF_RETURN_IF_ERROR(open_.CheckSize(*reply_));
      TF_ASSIGN_OR_RETURN(const bool has_room, HoldForReply());
      if (!has_room) return Pause::kNoRoom;
      TF_ASSIGN_OR_RETURN(const uint64_t weight, WriteReply(worker));
      written += weight;
    } while (written < kTurnBytes && absl::Now() < end);
    return Pause::kMore;
  }

  absl::Status HoldForHandler() {
    const uint64_t bytes = handler_->held_bytes();
    const absl::MutexLock lock(&mutex_);
    held_.handler += std::exchange(held_.request, 0);
    return Hold(held_.handler, bytes);
  }

  // Reserves room in the ledger for `reply_`. If there is none, returns false when sending the
  // stream's earlier replies may free some, and otherwise the ledger's error.
  absl::StatusOr<bool> HoldForReply() {
    const absl::MutexLock lock(&mutex_);
    absl::Status status = Hold(held_.unsent, held_.unsent + reply_->bytes);
    if (status.ok() || held_.unsent > 0) return status.ok();
    return status;
  }

  // Makes `reply_` and queues it. Returns its size plus kOverheadBytes.
  absl::StatusOr<uint64_t> WriteReply(Worker& worker) {
    const uint64_t planned = reply_->bytes;
    TF_ASSIGN_OR_RETURN(Payload reply, open_.Make(*std::exchange(reply_, std::nullopt), worker));
    const uint64_t weight = SizeOf(reply) + kOverheadBytes;
    const absl::MutexLock lock(&mutex_);
    TF_RETURN_IF_ERROR(Hold(held_.unsent, held_.unsent - planned + weight));
    outbox_bytes_ += weight;
    outbox_.push_back(std::move(reply));
    Advance();
    return weight;
  }

  absl::Status GiveCue(Worker& worker) {
    if (cue_ == Cue::kNothing) return absl::OkStatus();
    if (cue_ == Cue::kEnd) {
      ended_ = true;
      return worker.Run([&] { return handler_->End(); });
    }
    const std::unique_ptr<Parcel> parcel = std::move(request_);
    TF_ASSIGN_OR_RETURN(const std::string_view request, open_.Open(*parcel, worker));
    if (parcel->is_compressed()) {
      const absl::MutexLock lock(&mutex_);
      TF_RETURN_IF_ERROR(Hold(held_.request, request.size()));
    }
    return worker.Run([&] { return handler_->Take(request, open_.On(worker)); });
  }

  // Arranges a turn at `due`. An alarm that is already set is kept: Stream::due never moves
  // earlier, so it rings in time, and the turn that it causes sets the next alarm.
  void SetAlarm(absl::Time due) {
    if (due == absl::InfiniteFuture() || alarm_set_.exchange(true)) return;
    alarm_ = open_.timers().Set(due, [weak = weak_from_this()] { Wake(weak, /*by_alarm=*/true); });
  }

  OpenCall open_;
  absl::StatusCode final_code_ = absl::StatusCode::kOk;
  Payload outgoing_;  // Belongs to the thread that is advancing.

  // These belong to the turn that is running.
  std::unique_ptr<StreamHandler> handler_;
  Cue cue_ = Cue::kNothing;
  std::unique_ptr<Parcel> request_;
  std::optional<Reply> reply_;  // Planned, and left for a later turn.
  bool ended_ = false;
  std::optional<Timers::Id> alarm_;
  std::atomic<bool> alarm_set_ = false;

  absl::Mutex mutex_;
  Inbox inbox_ ABSL_GUARDED_BY(mutex_) = Inbox::kEmpty;
  std::unique_ptr<Parcel> incoming_ ABSL_GUARDED_BY(mutex_);
  std::list<Payload> outbox_ ABSL_GUARDED_BY(mutex_);
  uint64_t outbox_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  // The size of the reply that is being written, if one is.
  std::optional<uint64_t> writing_ ABSL_GUARDED_BY(mutex_);
  Held held_ ABSL_GUARDED_BY(mutex_);
  Wait wait_ ABSL_GUARDED_BY(mutex_) = Wait::kFirstRequest;
  std::optional<absl::Time> blocked_since_ ABSL_GUARDED_BY(mutex_);
  Pause pause_ ABSL_GUARDED_BY(mutex_) = Pause::kHungry;
  // The call's final status. It is set at the first error, or when the handler finishes.
  std::optional<absl::Status> outcome_ ABSL_GUARDED_BY(mutex_);
  bool advancing_ ABSL_GUARDED_BY(mutex_) = false;
  bool working_ ABSL_GUARDED_BY(mutex_) = false;
  bool woken_ ABSL_GUARDED_BY(mutex_) = false;
  bool broken_ ABSL_GUARDED_BY(mutex_) = false;  // Nothing more can be sent.
  bool finished_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace

std::shared_ptr<Link::Events> NewStreamCall(const NewCall& call) {
  return std::make_shared<StreamCall>(call);
}

}  // namespace tokenfeed::server
