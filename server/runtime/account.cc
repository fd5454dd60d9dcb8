#include "server/runtime/account.h"

#include <algorithm>
#include <exception>
#include <new>
#include <utility>

#include "core/base/work_context.h"

namespace tokenfeed::server {
namespace {

// The total is a global rather than a member of Ledger, since memory may be freed after the server
// is gone.
constinit std::atomic<uint64_t> total_bytes = 0;

// Charges of this size or more are made one at a time, so that two cannot both be approved for the
// same free memory.
constexpr uint64_t kLargeBytes = 1 << 20;
constinit std::mutex large_charge;

// How much an account's part of the total changes as it grows from `low` to `low + bytes`:
// kStepBytes for each multiple of kStepBytes that it crosses.
uint64_t StepsBetween(uint64_t low, uint64_t bytes) {
  return ((low + bytes) / Account::kStepBytes - low / Account::kStepBytes) * Account::kStepBytes;
}

}  // namespace

uint64_t Account::Total() {
  // The total can be negative for a moment, if one thread subtracts a step just before another adds
  // it.
  return std::max<int64_t>(0, static_cast<int64_t>(total_bytes.load(std::memory_order_relaxed)));
}

absl::Status Account::refusal() const {
  const std::scoped_lock lock(mutex_);
  return refusal_;
}

void Account::Charge(size_t bytes) {
  std::unique_lock lock(large_charge, std::defer_lock);
  if (bytes >= kLargeBytes) lock.lock();
  if (StepsBetween(bytes_.load(std::memory_order_relaxed), bytes) > 0) Ask(bytes);
  Add(bytes);
}

void Account::Ask(uint64_t bytes) {
  // Nothing is refused while the stack unwinds, as a second exception would end the process.
  if (Overdraft::allowed() || std::uncaught_exceptions() > 0) return;
  const WorkContext::Scope uncharged(nullptr);
  absl::Status status = lender_.Approve(this->bytes() + bytes, Total() + bytes);
  if (status.ok()) return;
  const std::scoped_lock lock(mutex_);
  refusal_ = std::move(status);
  throw std::bad_alloc();
}

void Account::Add(uint64_t bytes) {
  const uint64_t steps = StepsBetween(bytes_.fetch_add(bytes, std::memory_order_relaxed), bytes);
  if (steps > 0) total_bytes.fetch_add(steps, std::memory_order_relaxed);
}

void Account::Refund(size_t bytes) noexcept {
  const uint64_t left = bytes_.fetch_sub(bytes, std::memory_order_acq_rel) - bytes;
  if (const uint64_t steps = StepsBetween(left, bytes); steps > 0) {
    total_bytes.fetch_sub(steps, std::memory_order_relaxed);
  }
  if (left == 0) delete this;
}

}  // namespace tokenfeed::server
