#include "server/runtime/account.h"

#include <memory>
#include <string>
#include <vector>

#include "core/base/buffer.h"
#include "core/base/work_context.h"
#include "tests/support/status.h"

namespace tokenfeed::server {
namespace {

constexpr uint64_t kMebibyte = 1 << 20;

class AccountTest : public testing::Test, private Account::Lender {
 protected:
  struct Context final : WorkContext {
    using WorkContext::WorkContext;
    bool Attend() override { return true; }
  };

  template <typename Work>
  auto Charged(Work work) {
    Context context(account_.get());
    const WorkContext::Scope scope(&context);
    return work();
  }

  absl::Status Approve(uint64_t own, uint64_t /*total*/) override {
    return own <= 8 * kMebibyte ? absl::OkStatus() : absl::UnavailableError("too much");
  }

  const uint64_t total_before_ = Account::Total();
  Account::Handle account_ = Account::Open(*this);
};

TEST_F(AccountTest, CountsContainersBuffersAndReservationsUntilTheyAreFreed) {
  Buffer<char> buffer;
  auto reservation = std::make_unique<Reservation>();
  auto words = Charged([&] {
    buffer.Room(kMebibyte);
    buffer.Room(2 * kMebibyte);
    reservation->Resize(3 * kMebibyte);
    reservation->Resize(kMebibyte);
    return std::vector<std::string>(1024, std::string(1000, 'a'));
  });
  EXPECT_NEAR(account_->bytes(), 4 * kMebibyte, kMebibyte / 16.0);
  EXPECT_NEAR(Account::Total() - total_before_, 4 * kMebibyte, kMebibyte / 16.0);
  words = std::vector<std::string>();
  reservation.reset();
  EXPECT_NEAR(account_->bytes(), 2 * kMebibyte, 64);
  account_.reset();  // The buffer outlives it.
  buffer = {};
  EXPECT_EQ(Account::Total(), total_before_);
}

TEST_F(AccountTest, RefusesBeforeAllocatingAndLeavesTheOldBlockWhole) {
  Buffer<char> buffer;
  Charged([&] { buffer.Append(5 * kMebibyte, 'a'); });
  const uint64_t bytes = account_->bytes();
  EXPECT_OK(account_->refusal());
  EXPECT_THROW(Charged([&] { buffer.Room(kMebibyte); }), std::bad_alloc);
  EXPECT_THAT(account_->refusal(), FailsWith(absl::StatusCode::kUnavailable, "too much"));
  EXPECT_EQ(account_->bytes(), bytes);
  EXPECT_EQ(buffer.back(), 'a');

  const Account::Overdraft overdraft;
  Charged([&] { buffer.Room(kMebibyte); });
  EXPECT_GT(account_->bytes(), 8 * kMebibyte);
}

TEST_F(AccountTest, PassesABlockToWhoeverGrowsIt) {
  Buffer<char> buffer;
  Charged([&] { buffer.Room(kMebibyte); });
  buffer.Room(20 * kMebibyte);
  EXPECT_EQ(account_->bytes(), 0);
}

}  // namespace
}  // namespace tokenfeed::server
