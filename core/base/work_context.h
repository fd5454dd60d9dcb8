// The hooks through which a scheduler can pause long-running work, stop it, and count its memory.
// Without a scheduler, as in a program that uses only the library, none of this does anything.

#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <utility>

namespace tokenfeed {

class MemoryAccount;

// What Checkpoint throws when the work is no longer wanted. The context knows the reason.
class Interrupted final : public std::exception {
 public:
  const char* what() const noexcept override { return "the work was stopped"; }
};

// A scheduler's view of the work on one thread.
class WorkContext {
 public:
  // Makes `context`, which may be null, this thread's context for as long as the scope lasts.
  class Scope {
   public:
    explicit Scope(WorkContext* context) : outer_(std::exchange(current_, context)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { current_ = outer_; }

   private:
    WorkContext* outer_;
  };

  // What the work allocates is charged to `account`, unless that is null.
  explicit WorkContext(MemoryAccount* account) : account_(account) {}
  WorkContext(const WorkContext&) = delete;
  WorkContext& operator=(const WorkContext&) = delete;

  static WorkContext* current() { return current_; }
  MemoryAccount* account() const { return account_; }

  // Makes the work call Attend at its next checkpoint. Any thread may call this, and waits().
  void Alert() { alerted_.store(true, std::memory_order_relaxed); }
  // A counter that rises by one as the work enters or leaves its outermost BlockingCall. Reading
  // the same odd value twice thus shows that the work has been in one wait all the while.
  uint64_t waits() const { return waits_.load(std::memory_order_relaxed); }

 protected:
  ~WorkContext() = default;

  // Called on the work's thread at the first checkpoint after Alert, with no context current. It
  // may block, which pauses the work. If it returns false, the checkpoint throws Interrupted.
  virtual bool Attend() = 0;

 private:
  friend void Checkpoint();
  friend class BlockingCall;

  void AnswerAlert();

  static constinit inline thread_local WorkContext* current_ = nullptr;

  MemoryAccount* const account_;
  std::atomic<bool> alerted_ = false;
  std::atomic<uint64_t> waits_ = 0;
  int wait_depth_ = 0;
};

// A place where the work may be paused for a long time, or stopped with Interrupted. Work should
// pass one every millisecond or so, whatever its input. It costs two loads.
//
// Never call it with a lock held that other work needs, in a destructor, or below a C library.
inline void Checkpoint() {
  WorkContext* const context = WorkContext::current_;
  if (context != nullptr && context->alerted_.load(std::memory_order_relaxed)) [[unlikely]] {
    context->AnswerAlert();
  }
}

// For a loop whose steps take only nanoseconds: a checkpoint at one step in 4,096.
inline void CheckpointAt(size_t step) {
  if (step % 4096 == 0) [[unlikely]]
    Checkpoint();
}

// Marks a scope in which the thread may wait for a disk, a lock or a clock, so that a scheduler can
// give its worker to other work. It neither blocks nor throws, costs no system call, and may be
// nested. The work gets a worker back at its next checkpoint.
class BlockingCall {
 public:
  BlockingCall() {
    if (context_ != nullptr && context_->wait_depth_++ == 0) Count();
  }
  BlockingCall(const BlockingCall&) = delete;
  BlockingCall& operator=(const BlockingCall&) = delete;
  ~BlockingCall() {
    if (context_ != nullptr && --context_->wait_depth_ == 0) Count();
  }

 private:
  void Count() { context_->waits_.store(context_->waits() + 1, std::memory_order_relaxed); }

  WorkContext* const context_ = WorkContext::current();
};

}  // namespace tokenfeed
