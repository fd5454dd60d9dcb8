#include "server/runtime/admission.h"

#include <deque>

#include "absl/time/clock.h"

#include "tests/support/status.h"

namespace tokenfeed::server {
namespace {

using Wait = Admission::Ticket::Wait;

constexpr uint64_t kMiB = 1 << 20;

auto IsUnavailable(const char* text) { return FailsWith(absl::StatusCode::kUnavailable, text); }

class AdmissionTest : public testing::Test {
 protected:
  struct Client {
    Client(Admission& admission, bool is_stream)
        : ticket(admission, is_stream),
          entry(ticket.Enter([this](const absl::Status& status) { ending = status; })) {}

    Admission::Ticket ticket;
    absl::Status entry;
    absl::Status ending;
  };

  Client& Arrive(bool is_stream = false) { return clients_.emplace_back(admission_, is_stream); }

  Client& Holding(uint64_t bytes, Wait wait, bool is_stream = false) {
    Client& client = Arrive(is_stream);
    EXPECT_OK(client.ticket.Hold(bytes));
    client.ticket.Await(wait);
    return client;
  }

  void PatrolIn(absl::Duration time) { admission_.Patrol(absl::Now() + time); }

  Limits limits_{.max_request_bytes = kMiB,
                 .max_inflight_bytes = 64 * kMiB,
                 .max_streams = 2,
                 .stall_timeout = absl::Hours(1)};
  uint64_t heap_ = 100 * kMiB;
  Admission admission_{limits_, [this] { return heap_; }};
  std::deque<Client> clients_;
};

TEST_F(AdmissionTest, ShedsWhatDoesNotFitUntilRoomIsGivenBack) {
  Client& first = Holding(40 * kMiB, Wait::kNothing);
  Client& second = Arrive();
  EXPECT_THAT(second.ticket.Hold(20 * kMiB), IsUnavailable("--max-inflight-bytes"));
  EXPECT_THAT(second.ticket.Hold(60 * kMiB),
              FailsWith(absl::StatusCode::kResourceExhausted, "--max-inflight-bytes"));
  EXPECT_OK(first.ticket.Leave());
  EXPECT_OK(second.ticket.Hold(20 * kMiB));
  EXPECT_EQ(admission_.usage().bytes, 20 * kMiB + Admission::kCallBytes);
  clients_.clear();
  EXPECT_EQ(admission_.usage().bytes, 0);
}

TEST_F(AdmissionTest, KeepsRoomForSmallCalls) {
  Holding(56 * kMiB - Admission::kCallBytes, Wait::kNothing);
  Client& client = Arrive();
  EXPECT_OK(client.ticket.Hold(100'000));
  EXPECT_THAT(client.ticket.Hold(200'000), IsUnavailable("overloaded"));
}

TEST_F(AdmissionTest, EndsTheLargestStalledCallOnlyWhenAnotherIsRefused) {
  const Client& small = Holding(10 * kMiB, Wait::kClient);
  Client& large = Holding(15 * kMiB, Wait::kClient);
  const Client& working = Holding(25 * kMiB, Wait::kNothing);
  PatrolIn(absl::Hours(2));
  EXPECT_OK(large.ending);

  Client& refused = Holding(0, Wait::kNothing);
  EXPECT_FALSE(refused.ticket.Hold(10 * kMiB).ok());
  PatrolIn(absl::Minutes(1));
  EXPECT_OK(large.ending);

  EXPECT_FALSE(refused.ticket.Hold(10 * kMiB).ok());
  PatrolIn(absl::Hours(2));
  EXPECT_THAT(large.ending, IsUnavailable("--stall-timeout"));
  EXPECT_EQ(large.ticket.Leave(), large.ending);
  EXPECT_OK(small.ending);
  EXPECT_OK(working.ending);
}

TEST_F(AdmissionTest, LimitsStreamsAndMakesRoomAmongThem) {
  const Client& call = Holding(5 * kMiB, Wait::kClient);
  const Client& stalled = Holding(0, Wait::kClient, /*is_stream=*/true);
  Holding(0, Wait::kNothing, /*is_stream=*/true);
  EXPECT_THAT(Arrive(/*is_stream=*/true).entry, IsUnavailable("--max-streams"));
  EXPECT_EQ(admission_.usage().streams, 2);
  PatrolIn(absl::Hours(2));
  EXPECT_THAT(stalled.ending, IsUnavailable("stalled"));
  EXPECT_OK(call.ending);
}

TEST_F(AdmissionTest, ShedsHalfOfTheRequestsThatFillTheMemoryAsTheyArrive) {
  for (int i = 0; i < 4; ++i) Arrive();
  const Client& working = Holding(0, Wait::kNothing);
  const auto ended = [&] {
    return std::ranges::count_if(clients_, [](const Client& it) { return !it.ending.ok(); });
  };
  PatrolIn(absl::Seconds(1));
  heap_ += 50 * kMiB;
  PatrolIn(absl::Seconds(1));
  EXPECT_EQ(ended(), 0);
  heap_ += 10 * kMiB;
  PatrolIn(absl::Seconds(1));
  EXPECT_EQ(ended(), 2);
  EXPECT_OK(working.ending);
}

TEST_F(AdmissionTest, RefusesALoneRequestThatIsFarOverTheLimitBeforeItHasArrived) {
  const Client& client = Arrive();
  PatrolIn(absl::Seconds(1));
  heap_ += 20 * kMiB;
  PatrolIn(absl::Seconds(1));
  EXPECT_THAT(client.ending,
              FailsWith(absl::StatusCode::kResourceExhausted, "--max-request-bytes"));
}

TEST_F(AdmissionTest, EndsTheRestWhenItCloses) {
  const Client& open = Arrive();
  admission_.Close(absl::ZeroDuration());
  EXPECT_THAT(open.ending, IsUnavailable("shutting down"));
  EXPECT_THAT(Arrive().entry, IsUnavailable("shutting down"));
}

}  // namespace
}  // namespace tokenfeed::server
