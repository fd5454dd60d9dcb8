#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/status/status.h"

#include "core/base/allocation.h"

namespace tokenfeed::server {

// The memory that one call, or one load of a data set, has allocated and that is not yet freed.
// Thread-safe.
class Account final : public MemoryAccount {
 public:
  // Whoever decides how much there is.
  class Lender {
   public:
    // Whether an account may grow to `own` bytes, which would make those of all accounts `total`.
    virtual absl::Status Approve(uint64_t own, uint64_t total) = 0;

   protected:
    ~Lender() = default;
  };

  // While one exists, this thread's charges are entered but never refused. It is for brief calls
  // into libraries that an exception would leave in a broken state.
  class Overdraft {
   public:
    explicit Overdraft(bool allowed = true) : outer_(std::exchange(allowed_, allowed)) {}
    Overdraft(const Overdraft&) = delete;
    Overdraft& operator=(const Overdraft&) = delete;
    ~Overdraft() { allowed_ = outer_; }

    static bool allowed() { return allowed_; }

   private:
    static constinit inline thread_local bool allowed_ = false;
    bool outer_;
  };

  // An account outlives its handle for as long as any of its memory does.
  struct Closer {
    void operator()(Account* account) const { account->Refund(1); }
  };
  using Handle = std::unique_ptr<Account, Closer>;

  // The lender is asked, and the total is kept, in steps of this size. Most calls never take one.
  static constexpr uint64_t kStepBytes = 16 << 10;

  // `lender` must last for as long as work is charged to the account.
  static Handle Open(Lender& lender) { return Handle(new Account(lender)); }

  // Over all accounts of the process.
  static uint64_t Total();

  uint64_t bytes() const { return bytes_.load(std::memory_order_relaxed) - 1; }
  // Why the last charge that the lender refused was refused, or else OK.
  absl::Status refusal() const;

  void Charge(size_t bytes) override;
  void Refund(size_t bytes) noexcept override;

 private:
  explicit Account(Lender& lender) : lender_(lender) {}
  ~Account() = default;

  void Ask(uint64_t bytes);
  void Add(uint64_t bytes);

  Lender& lender_;
  std::atomic<uint64_t> bytes_ = 1;  // The handle counts as a byte.
  mutable std::mutex mutex_;
  absl::Status refusal_;
};

}  // namespace tokenfeed::server
