// The scheduler's policy: which work goes first, by the worker time that it has had.

#pragma once

#include <chrono>
#include <compare>

namespace tokenfeed::server {

// Time on a worker.
using WorkerTime = std::chrono::duration<double>;

// A place in the scheduler's queue, where the lowest runs first. All light work comes before all
// heavy work, and among light jobs the one that has had the least time comes first. Heavy jobs take
// turns, so that each gets the same share.
struct Priority {
  bool heavy = false;
  WorkerTime value{};

  // Returns a slightly better priority, for work that was paused half done. Such work holds a
  // thread and memory, so it should finish before similar work begins.
  Priority Resuming() const;
  // Whether work of this priority is so far ahead that running work should be paused for it.
  bool Displaces(Priority running) const;

  friend auto operator<=>(const Priority&, const Priority&) = default;
};

// The worker time that one job has had, from which its priority follows.
//
// Heavy jobs are ordered by a virtual clock: a job's clock starts at `front` when it becomes heavy,
// and advances by the time that it gets. `front` is the furthest that any job's clock has come.
// The scheduler stores it, and Add advances it.
class Standing {
 public:
  // Work is heavy once it has had this much, or is expected to need it.
  static constexpr WorkerTime kHeavy = std::chrono::milliseconds(128);

  Priority priority() const;

  // The job counts as having had at least `time`, so that a large request does not begin by holding
  // up the small ones.
  void Expect(WorkerTime time, WorkerTime front);
  // Undoes Expect for a light job, so that only the time it has really had counts. It is for a job
  // that has waited long, which a run of slightly smaller requests would otherwise always precede.
  void ForgetExpected();

  void Add(WorkerTime had, WorkerTime& front);
  // Records that the job had nothing to do for `idle`. Its past time decays exponentially, so a
  // stream that uses a worker less than 3% of the time stays light.
  void Rest(WorkerTime idle, WorkerTime front);

 private:
  bool heavy() const { return had_ >= kHeavy || expected_ >= kHeavy; }

  WorkerTime expected_{};
  WorkerTime had_{};
  WorkerTime turn_{};  // The job's virtual clock, which matters only while the job is heavy.
};

}  // namespace tokenfeed::server
