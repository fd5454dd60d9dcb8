#include "server/runtime/ledger.h"

#include <deque>

#include "absl/time/clock.h"

#include "tests/support/status.h"

namespace tokenfeed::server {
namespace {

using enum Ledger::Ticket::Kind;
using enum Ledger::Ticket::Wait;

constexpr uint64_t kMiB = 1 << 20;

auto IsUnavailable(const char* text) { return FailsWith(absl::StatusCode::kUnavailable, text); }
auto IsExhausted(const char* text) { return FailsWith(absl::StatusCode::kResourceExhausted, text); }

class LedgerTest : public testing::Test {
 protected:
  struct Client {
    Client(Ledger& ledger, Ledger::Ticket::Kind kind)
        : account(Account::Open(ledger)),
          ticket(ledger, kind, *account),
          entry(ticket.Enter([this](const absl::Status& status) { ending = status; })) {}
    ~Client() {
      if (account->bytes() > 0) account->Refund(account->bytes());
    }

    absl::Status Allocate(uint64_t bytes) const {
      try {
        account->Charge(bytes);
        return absl::OkStatus();
      } catch (const std::bad_alloc&) {
        return account->refusal();
      }
    }

    Account::Handle account;
    Ledger::Ticket ticket;
    absl::Status entry;
    absl::Status ending;
  };

  Client& Arrive(Ledger::Ticket::Kind kind = kUnary) {
    return clients_.emplace_back(ledger_, kind);
  }

  Client& Holding(uint64_t bytes, Ledger::Ticket::Wait wait, Ledger::Ticket::Kind kind = kUnary) {
    Client& client = Arrive(kind);
    EXPECT_OK(client.ticket.Hold(bytes));
    client.ticket.Await(wait);
    return client;
  }

  void Patrol() { ledger_.Patrol(absl::Now() + (later_ += absl::Seconds(1))); }
  void LetAllStall() { limits_.stall_timeout = absl::ZeroDuration(); }
  size_t Ended() const {
    return std::ranges::count_if(clients_, [](const Client& it) { return !it.ending.ok(); });
  }

  Limits limits_{.max_request_bytes = kMiB,
                 .max_memory = 1000 * kMiB,
                 .max_inflight_bytes = 64 * kMiB,
                 .max_streams = 2,
                 .stall_timeout = absl::Hours(1)};
  uint64_t loose_ = 100 * kMiB;
  absl::Duration later_;
  // Its budget is 700 MiB.
  Ledger ledger_{limits_, 200 * kMiB, [this] { return Account::Total() + loose_; }};
  std::deque<Client> clients_;
};

TEST_F(LedgerTest, ShedsWhatDoesNotFitUntilRoomIsGivenBack) {
  Client& first = Holding(40 * kMiB, kNothing);
  Client& second = Arrive();
  EXPECT_THAT(second.ticket.Hold(20 * kMiB), IsUnavailable("--max-inflight-bytes"));
  EXPECT_THAT(second.ticket.Hold(60 * kMiB), IsExhausted("--max-inflight-bytes"));
  EXPECT_OK(first.ticket.Leave());
  EXPECT_OK(second.ticket.Hold(20 * kMiB));
  EXPECT_EQ(ledger_.usage().inflight_bytes, 20 * kMiB + Ledger::kCallBytes);
  clients_.clear();
  EXPECT_EQ(ledger_.usage().inflight_bytes, 0);
}

TEST_F(LedgerTest, KeepsRoomInFlightForSmallCalls) {
  Holding(56 * kMiB - Ledger::kCallBytes, kNothing);
  Client& client = Arrive();
  EXPECT_OK(client.ticket.Hold(100'000));
  EXPECT_THAT(client.ticket.Hold(200'000), IsUnavailable("overloaded"));
}

TEST_F(LedgerTest, RefusesMemoryByWhetherThereCouldEverBeEnough) {
  EXPECT_EQ(ledger_.budget(), 700 * kMiB);
  EXPECT_OK(Holding(0, kNothing).Allocate(600 * kMiB));
  EXPECT_GE(ledger_.usage().memory_bytes, 800 * kMiB);
  const Client& other = Holding(0, kNothing);
  EXPECT_THAT(other.Allocate(650 * kMiB), IsExhausted("--max-memory"));
  EXPECT_THAT(other.Allocate(30 * kMiB), IsUnavailable("--max-memory"));
  EXPECT_OK(other.Allocate(15 * kMiB));
}

TEST_F(LedgerTest, CountsLooseMemoryButNotWorkTwice) {
  const Client& client = Holding(0, kNothing);
  EXPECT_OK(client.Allocate(300 * kMiB));
  loose_ += 200 * kMiB;
  Patrol();
  EXPECT_OK(client.Allocate(100 * kMiB));
  EXPECT_THAT(client.Allocate(100 * kMiB), IsUnavailable("--max-memory"));
}

TEST_F(LedgerTest, CountsMemoryThatMallocCannotGiveBackWhileItIsResident) {
  const Client& client = Holding(0, kNothing);
  ledger_.Patrol(absl::Now(), 910 * kMiB);
  EXPECT_EQ(ledger_.usage().memory_bytes, 910 * kMiB);
  EXPECT_THAT(client.Allocate(kMiB), IsExhausted("--max-memory"));
  Patrol();
  EXPECT_OK(client.Allocate(kMiB));
}

TEST_F(LedgerTest, GivesTheRoomOfTheLargestStalledCallToOneThatNeedsIt) {
  Holding(10 * kMiB, kReader);
  Client& large = Holding(15 * kMiB, kReader);
  Holding(25 * kMiB, kNothing);
  Client& newcomer = Holding(0, kNothing);
  EXPECT_THAT(newcomer.ticket.Hold(10 * kMiB), IsUnavailable("overloaded"));
  LetAllStall();
  EXPECT_THAT(newcomer.ticket.Hold(40 * kMiB), IsUnavailable("overloaded"));
  Patrol();
  EXPECT_EQ(Ended(), 0);

  EXPECT_OK(newcomer.ticket.Hold(10 * kMiB));
  EXPECT_OK(newcomer.ticket.Hold(11 * kMiB));
  Patrol();
  EXPECT_THAT(large.ending, IsUnavailable("--stall-timeout"));
  EXPECT_EQ(large.ticket.Leave(), large.ending);
  EXPECT_EQ(Ended(), 1);
}

TEST_F(LedgerTest, GivesAStalledCallsMemoryToOneThatNeedsIt) {
  const Client& stalled = Holding(0, kNextRequest, kStream);
  EXPECT_OK(stalled.Allocate(500 * kMiB));
  Holding(0, kNextRequest, kStream);
  LetAllStall();
  EXPECT_OK(Holding(0, kNothing).Allocate(300 * kMiB));
  Patrol();
  EXPECT_THAT(stalled.ending, IsUnavailable("stalled"));
  EXPECT_EQ(Ended(), 1);
}

TEST_F(LedgerTest, AtTheLimitOfStreamsEitherRefusesOrReplaces) {
  LetAllStall();
  Holding(5 * kMiB, kReader);
  Holding(0, kNextRequest, kStream);
  Client& second = Arrive(kStream);
  EXPECT_THAT(Arrive(kStream).entry, IsUnavailable("--max-streams"));
  Patrol();
  EXPECT_EQ(Ended(), 0);
  EXPECT_EQ(ledger_.usage().streams, 2);

  second.ticket.Await(kReader);
  EXPECT_OK(Arrive(kStream).entry);
  EXPECT_THAT(Arrive(kStream).entry, IsUnavailable("--max-streams"));
  Patrol();
  EXPECT_THAT(second.ending, IsUnavailable("stalled"));
  EXPECT_EQ(Ended(), 1);
}

TEST_F(LedgerTest, ShedsHalfOfTheRequestsThatFillTheMemoryAsTheyArrive) {
  for (int i = 0; i < 4; ++i) {
    Arrive();
    absl::SleepFor(absl::Milliseconds(1));
  }
  const Client& working = Holding(0, kNothing);
  const Client& paused = Arrive(kStream);
  Patrol();
  loose_ += 50 * kMiB;
  Patrol();
  EXPECT_EQ(Ended(), 0);
  loose_ += 10 * kMiB;
  Patrol();
  EXPECT_EQ(Ended(), 2);
  EXPECT_OK(clients_[0].ending);  // The oldest, so that one gets through.
  EXPECT_OK(clients_[3].ending);  // The newest, which holds the least.
  EXPECT_OK(working.ending);
  EXPECT_OK(paused.ending);
}

TEST_F(LedgerTest, ShedsAnArrivingRequestBeforeItTakesTheRoomOfWork) {
  EXPECT_OK(Holding(0, kNothing).Allocate(520 * kMiB));
  const Client& arriving = Arrive();
  Patrol();
  loose_ += 20 * kMiB;
  Patrol();
  EXPECT_THAT(arriving.ending, IsUnavailable("--max-memory"));
}

TEST_F(LedgerTest, ShedsTheStreamThatLastBeganToReadOnlyWhenTheMemoryIsFull) {
  Holding(0, kNextRequest, kStream);
  absl::SleepFor(absl::Milliseconds(1));
  const Client& last = Holding(0, kNextRequest, kStream);
  loose_ += 600 * kMiB;
  Patrol();
  EXPECT_EQ(Ended(), 0);
  loose_ += 200 * kMiB;
  Patrol();
  EXPECT_THAT(last.ending, IsUnavailable("--max-memory"));
  EXPECT_EQ(Ended(), 1);
}

TEST_F(LedgerTest, ShedsAStreamWhoseRequestsPileUpBeforeOneThatOnlyWaits) {
  const Client& writer = Holding(kMiB, kReaderWhoWrites, kStream);
  Holding(0, kNextRequest, kStream);
  loose_ += 800 * kMiB;
  Patrol();
  EXPECT_THAT(writer.ending, IsUnavailable("--max-memory"));
  EXPECT_EQ(Ended(), 1);
}

TEST_F(LedgerTest, AnIdleStreamThatHoldsTokensIsNotMerelyPaused) {
  LetAllStall();
  Holding(0, kNextRequest, kStream);
  const Client& holder = Holding(Ledger::kCallBytes, kNextRequest, kStream);
  EXPECT_OK(Arrive(kStream).entry);
  Patrol();
  EXPECT_THAT(holder.ending, IsUnavailable("stalled"));
  EXPECT_EQ(Ended(), 1);
}

TEST_F(LedgerTest, PausedStreamsCannotTakeAllTheRoom) {
  limits_.max_streams = 1 << 20;
  while (Arrive(kStream).entry.ok()) continue;
  EXPECT_THAT(clients_.back().entry, IsUnavailable("--max-inflight-bytes"));
  EXPECT_OK(Arrive().ticket.Hold(kMiB));
  limits_.max_inflight_bytes = 1000 * kMiB;
  while (Arrive(kStream).entry.ok()) continue;
  EXPECT_THAT(clients_.back().entry, IsUnavailable("--max-memory"));
  EXPECT_OK(Arrive().entry);
}

TEST_F(LedgerTest, ALoneCallWhoseOwnRequestTakesTheRoomNeedNotRetry) {
  limits_.max_inflight_bytes = 1000 * kMiB;
  const Client& client = Holding(600 * kMiB, kNothing);
  loose_ += 600 * kMiB;
  Patrol();
  EXPECT_THAT(client.Allocate(100 * kMiB), IsExhausted("--max-memory"));
}

TEST_F(LedgerTest, RefusesALoneRequestThatIsFarOverTheLimitBeforeItHasArrived) {
  const Client& client = Arrive();
  Patrol();
  loose_ += 20 * kMiB;
  Patrol();
  EXPECT_THAT(client.ending, IsExhausted("--max-request-bytes"));
}

TEST_F(LedgerTest, TokenizersAndCachesThatGrowAreNotTakenForARequest) {
  const Client& client = Arrive();
  Patrol();
  loose_ += 20 * kMiB;
  ledger_.ExcuseGrowth();
  Patrol();
  Patrol();
  EXPECT_OK(client.ending);
}

TEST_F(LedgerTest, BoundsProbesByEndingTheOldest) {
  Holding(0, kNothing);
  for (int i = 0; i < 1030; ++i) Holding(kMiB, kNothing, kProbe);
  Patrol();
  EXPECT_EQ(Ended(), 6);
  EXPECT_OK(clients_.front().ending);
  EXPECT_OK(clients_.back().ending);
  EXPECT_EQ(ledger_.usage().inflight_bytes, Ledger::kCallBytes);
}

TEST_F(LedgerTest, EndsTheRestWhenItClosesAndThenLetsInOnlyProbes) {
  const Client& open = Arrive();
  ledger_.Close(absl::ZeroDuration());
  EXPECT_THAT(open.ending, IsUnavailable("shutting down"));
  EXPECT_THAT(Arrive().entry, IsUnavailable("shutting down"));
  EXPECT_OK(Arrive(kProbe).entry);
}

}  // namespace
}  // namespace tokenfeed::server
