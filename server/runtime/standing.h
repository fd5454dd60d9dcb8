// The scheduler's policy: which work goes first, by the service that it has had.

#pragma once

#include <chrono>
#include <compare>

namespace tokenfeed::server {

// Time on a worker.
using Service = std::chrono::duration<double>;

// A place in the queue, where the least comes first. Light work comes before all heavy work, and in
// the order of its service. Heavy work takes turns, so that each job gets the same share.
struct Rank {
  bool heavy = false;
  Service value{};

  // For work that was paused half done. As it holds a thread and memory, it precedes its equals.
  Rank Resuming() const;
  // Whether work of this rank is so far ahead that running work should be paused for it.
  bool Displaces(Rank running) const;

  friend auto operator<=>(const Rank&, const Rank&) = default;
};

// What the scheduler remembers of one job. `front` is the highest value of any heavy job's rank so
// far, which the scheduler keeps and these functions advance.
class Standing {
 public:
  // Work is heavy once it has had this much, or is expected to need it.
  static constexpr Service kHeavy = std::chrono::milliseconds(128);

  Rank rank() const;

  // The job counts as having had at least `service`, so that a large request does not begin by
  // holding up the small ones.
  void Expect(Service service, Service front);
  // A light job that has waited long is ranked by the service that it has had alone. Otherwise a
  // run of slightly smaller requests would always come first.
  void ForgetExpected();

  void Add(Service had, Service& front);
  // The job has had nothing to do for a while. Its service fades, so a stream that uses a worker
  // less than 3% of the time stays light.
  void Rest(Service idle, Service front);

 private:
  bool heavy() const { return had_ >= kHeavy || expected_ >= kHeavy; }

  Service expected_{};
  Service had_{};
  Service turn_{};  // While it is heavy: `front` when it became so, and all that it has had since.
};

}  // namespace tokenfeed::server
