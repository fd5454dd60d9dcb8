// The scheduler's policy: which work goes first, by the service that it has had.

#pragma once

#include <chrono>
#include <compare>

namespace tokenfeed::server {

// Time on a worker.
using Service = std::chrono::duration<double>;

// A place in the scheduler's queue, where the lowest rank runs first. All light work comes before
// all heavy work, and among light jobs the one that has had the least service comes first. Heavy
// jobs take turns, so that each gets the same share.
struct Rank {
  bool heavy = false;
  Service value{};

  // Returns a slightly better rank, for work that was paused half done. Such work holds a thread
  // and memory, so it should finish before similar work begins.
  Rank Resuming() const;
  // Whether work of this rank is so far ahead that running work should be paused for it.
  bool Displaces(Rank running) const;

  friend auto operator<=>(const Rank&, const Rank&) = default;
};

// The service that one job has had, from which its rank follows.
//
// Heavy jobs are ranked by a virtual clock: a job's clock starts at `front` when it becomes heavy,
// and advances by the service that it gets. `front` is the furthest that any job's clock has come.
// The scheduler stores it, and Add advances it.
class Standing {
 public:
  // Work is heavy once it has had this much, or is expected to need it.
  static constexpr Service kHeavy = std::chrono::milliseconds(128);

  Rank rank() const;

  // The job counts as having had at least `service`, so that a large request does not begin by
  // holding up the small ones.
  void Expect(Service service, Service front);
  // Undoes Expect for a light job, so that only the service it has really had counts. It is for a
  // job that has waited long, which a run of slightly smaller requests would otherwise always
  // precede.
  void ForgetExpected();

  void Add(Service had, Service& front);
  // Records that the job had nothing to do for `idle`. Its past service decays exponentially, so a
  // stream that uses a worker less than 3% of the time stays light.
  void Rest(Service idle, Service front);

 private:
  bool heavy() const { return had_ >= kHeavy || expected_ >= kHeavy; }

  Service expected_{};
  Service had_{};
  Service turn_{};  // The job's virtual clock, which matters only while the job is heavy.
};

}  // namespace tokenfeed::server
