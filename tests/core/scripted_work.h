// A scheduler and a memory account that do what a test tells them.

#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <new>
#include <utility>

#include "core/base/allocation.h"
#include "core/base/work_context.h"

namespace tokenfeed {

// It must outlive all that is allocated under it.
class TestAccount final : public MemoryAccount {
 public:
  void Charge(size_t bytes) override {
    if (charges++ == refused_charge || bytes > limit - held) throw std::bad_alloc();
    peak = std::max<size_t>(peak, held += bytes);
  }
  void Refund(size_t bytes) noexcept override { held -= bytes; }

  size_t refused_charge = SIZE_MAX;  // Counted from 0.
  size_t limit = SIZE_MAX;
  std::atomic<size_t> charges = 0;
  std::atomic<size_t> held = 0;
  std::atomic<size_t> peak = 0;
};

// The context of this thread for as long as it lives. It is told of every checkpoint.
class ScriptedWork final : public WorkContext {
 public:
  // Takes the number of a checkpoint, from 0, and returns whether the work is to go on.
  using Script = std::function<bool(size_t)>;

  static bool GoOn(size_t /*checkpoint*/) { return true; }
  static Script StopAt(size_t last) {
    return [last](size_t checkpoint) { return checkpoint < last; };
  }

  explicit ScriptedWork(Script script = GoOn, MemoryAccount* account = nullptr)
      : WorkContext(account), script_(std::move(script)) {
    Alert();
  }

  size_t checkpoints() const { return checkpoints_; }

 private:
  bool Attend() override {
    Alert();
    return script_(checkpoints_++);
  }

  Script script_;
  size_t checkpoints_ = 0;
  Scope scope_{this};
};

template <typename Work>
size_t CountCheckpoints(Work work) {
  const ScriptedWork context;
  work();
  return context.checkpoints();
}

// Runs `work` again and again: stopped at each checkpoint in turn, and then refused each charge in
// turn. Calls `check` after each failure, outside any context. Returns the number of failures.
template <typename Work, typename Check>
size_t FailAtEveryPoint(TestAccount& account, Work work, Check check) {
  const auto fails = [&](size_t checkpoint, size_t charge) {
    account.charges = 0;
    account.refused_charge = charge;
    try {
      const ScriptedWork context(ScriptedWork::StopAt(checkpoint), &account);
      work();
      return false;
    } catch (const Interrupted&) {
      return true;
    } catch (const std::bad_alloc&) {
      return true;
    }
  };
  size_t failures = 0;
  for (size_t n = 0; fails(n, SIZE_MAX); ++n, ++failures) check();
  for (size_t n = 0; fails(SIZE_MAX, n); ++n, ++failures) check();
  return failures;
}

}  // namespace tokenfeed
