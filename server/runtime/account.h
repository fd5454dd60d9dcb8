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
  // Decides whether an account may grow. In the server this is the Ledger.
  class Lender {
   public:
    // Returns OK if an account may grow to `own` bytes, which would bring all accounts together to
    // `total` bytes. An error makes the allocation throw std::bad_alloc.
    virtual absl::Status Approve(uint64_t own, uint64_t total) = 0;

   protected:
    ~Lender() = default;
  };

  // While an Overdraft exists, this thread's allocations are counted but never refused. Use it
  // around brief calls into libraries that an exception would leave in a broken state.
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

  // Releases the handle. The account deletes itself once the handle is gone and all the memory
  // charged to it has been freed, in either order.
  struct Closer {
    void operator()(Account* account) const { account->Refund(1); }
  };
  using Handle = std::unique_ptr<Account, Closer>;

  // The lender is asked, and Total is updated, only when an account's size crosses a multiple of
  // this. Most calls never reach the first one.
  static constexpr uint64_t kStepBytes = 16 << 10;

  // `lender` must last for as long as work is charged to the account.
  static Handle Open(Lender& lender) { return Handle(new Account(lender)); }

  // The bytes of all accounts in the process, each rounded down to a multiple of kStepBytes.
  static uint64_t Total();

  uint64_t bytes() const { return bytes_.load(std::memory_order_relaxed) - 1; }
  // The error with which the lender last refused a charge, or OK if it never has.
  absl::Status refusal() const;

  void Charge(size_t bytes) override;
  void Refund(size_t bytes) noexcept override;

 private:
  explicit Account(Lender& lender) : lender_(lender) {}
  ~Account() = default;

  void Ask(uint64_t bytes);
  void Add(uint64_t bytes);

  Lender& lender_;
  // The handle counts as one byte, so this reaches 0 only when the account can be deleted.
  std::atomic<uint64_t> bytes_ = 1;
  mutable std::mutex mutex_;
  absl::Status refusal_;
};

}  // namespace tokenfeed::server
