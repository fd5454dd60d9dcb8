#include "server/runtime/standing.h"

#include <algorithm>
#include <cmath>

namespace tokenfeed::server {
namespace {

using std::chrono::milliseconds;

// How far one heavy job may get ahead of another.
constexpr WorkerTime kTurn = milliseconds(20);
constexpr WorkerTime kWorthAPause = std::chrono::microseconds(500);
constexpr WorkerTime kFading = milliseconds(4000);

}  // namespace

Priority Priority::Resuming() const { return {heavy, heavy ? value - kTurn / 2 : value * 0.8}; }

bool Priority::Displaces(Priority running) const {
  if (heavy != running.heavy) return running.heavy;
  return (heavy ? value + kTurn : value * 1.5 + kWorthAPause) < running.value;
}

Priority Standing::priority() const {
  return {heavy(), heavy() ? turn_ : std::max(expected_, had_)};
}

void Standing::Expect(WorkerTime time, WorkerTime front) {
  if (!heavy()) turn_ = front;
  expected_ = std::max(expected_, time);
}

void Standing::ForgetExpected() {
  if (!heavy()) expected_ = {};
}

void Standing::Add(WorkerTime had, WorkerTime& front) {
  turn_ = heavy() ? turn_ + had : front;
  had_ += had;
  front = std::max(front, turn_);
}

void Standing::Rest(WorkerTime idle, WorkerTime front) {
  const double left = std::exp(-idle / kFading);
  expected_ *= left;
  had_ *= left;
  // After a rest the job may lag `front` by two turns at most, so it runs soon but cannot claim all
  // the time that it missed.
  turn_ = std::max(turn_, front - 2 * kTurn);
}

}  // namespace tokenfeed::server
