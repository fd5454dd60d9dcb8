#include <thread>

#include "absl/time/clock.h"

#include "tests/server/served.h"

namespace tokenfeed::server {
namespace {

using testing::ElementsAre;
using testing::SizeIs;
using Request = v1::StreamBatchesRequest;
using Response = v1::StreamBatchesResponse;

class StreamCall : public ServedTest {
 protected:
  // Adds the replies to `responses_`, and returns how the stream ended.
  absl::Status Stream(const std::vector<Request>& requests) {
    Context context;
    const auto stream = stub_->StreamBatches(&context);
    std::jthread writer([&] {
      for (const Request& request : requests) stream->Write(request);
      stream->WritesDone();
    });
    for (Response response; stream->Read(&response);) responses_.push_back(response);
    writer.join();
    return FromGrpc(stream->Finish());
  }

  std::vector<Response> responses_;
};

TEST_F(StreamCall, RepliesAlikeHoweverTheInputsAreDivided) {
  for (const char* layout : {"packing { max_length: 64 }", "group_by_length: true"}) {
    std::vector<std::string> transcripts;
    for (const int chunk : {1, 7, 1000}) {
      std::vector requests = {Parse<Request>(absl::StrFormat(
          "lookahead: 20 plan { batch_size: 3 skip_bad_inputs: true %s }", layout))};
      for (int i = 0; i < 300; ++i) {
        if (i % chunk == 0) requests.emplace_back();
        auto& ids = *requests.back().add_inputs()->mutable_token_ids()->mutable_ids();
        ids.Resize(1 + i * 37 % 90, i % 50 == 9 ? 4'000'000 : i);
      }
      responses_.clear();
      ASSERT_OK(Stream(requests));
      EXPECT_EQ(std::ranges::count(responses_, true, &Response::has_skipped), 6);
      EXPECT_GT(std::ranges::count(responses_, true, &Response::has_batch), 60);
      EXPECT_EQ(responses_.back().has_stats(), requests[0].plan().has_packing());
      transcripts.emplace_back();
      for (const Response& response : responses_)
        (void)response.AppendToString(&transcripts.back());
    }
    EXPECT_TRUE(transcripts[0] == transcripts[1] && transcripts[0] == transcripts[2]) << layout;
  }
}

TEST_F(StreamCall, SendsWhatCameBeforeABadInputAndThenFails) {
  EXPECT_THAT(Stream({Parse<Request>("plan { batch_size: 1 } inputs { text: 'a' }"),
                      Parse<Request>("inputs { text: 'b' } inputs {} inputs { text: 'c' }")}),
              IsInvalid("input 2: "));
  EXPECT_THAT(responses_, SizeIs(2));
}

TEST_F(StreamCall, DoesNotTakeADamagedRequestForTheEnd) {
  EXPECT_THAT(AskRaw("/tokenfeed.v1.TokenizerService/StreamBatches", {"", "\x22\x7F"}),
              IsInvalid("damaged"));
  EXPECT_THAT(AskRaw("/tokenfeed.v1.TokenizerService/DecodeStream", {"", "\x22\x7F"}),
              IsInvalid("damaged"));
}

TEST_F(StreamCall, EndsWellWithNoRequest) {
  EXPECT_OK(Stream({}));
  EXPECT_THAT(responses_, SizeIs(0));
}

TEST_F(StreamCall, SendsLargeBatchesAndRefusesOnesOverTheLimit) {
  const auto padded = [](uint32_t length) {
    return Parse<Request>(absl::StrFormat(
        "plan { batch_size: 1 collation { fixed: %d } } inputs { text: 'a' } inputs { text: 'b' }",
        length));
  };
  EXPECT_OK(Stream({padded(500'000)}));
  EXPECT_THAT(responses_, SizeIs(2));
  EXPECT_THAT(Stream({padded(500'000'000)}),
              FailsWith(absl::StatusCode::kResourceExhausted, "--max-reply-bytes"));
}

TEST_F(StreamCall, SendsAPartBatchAtAFlushOrAfterTheDelay) {
  for (const std::string cause : {"flush: true", "max_delay_ms: 5"}) {
    Context context;
    const auto stream = stub_->StreamBatches(&context);
    for (uint64_t i = 0; i < 3; ++i) {
      stream->Write(Parse<Request>(cause + " inputs { text: 'a' }"));
      Response response;
      ASSERT_TRUE(stream->Read(&response)) << cause;
      EXPECT_EQ(response.batch().index(), i);
      EXPECT_THAT(response.batch().encoded().input_indices(), ElementsAre(i));
    }
    stream->WritesDone();
    EXPECT_OK(FromGrpc(stream->Finish()));
  }
}

TEST_F(StreamCall, GoesOnlyAsFarAsItsClientReadsAndStopsWhenCancelled) {
  // Four hundred million windows, of which a few are read.
  auto request =
      Parse<Request>("plan { collation { fixed: 2 return_overflowing: true } batch_size: 1000 }");
  v1::TextPair& pair = *request.add_inputs()->mutable_pair();
  *pair.mutable_first() = *pair.mutable_second() = std::string(20'000, '\x01');
  Context context;
  const auto stream = stub_->StreamBatches(&context);
  stream->Write(request);
  Response response;
  for (int i = 0; i < 3; ++i) ASSERT_TRUE(stream->Read(&response));
  EXPECT_EQ(response.batch().encoded().window_indices(0), 2000);
  EXPECT_OK(Ask(&Stub::CountTokens, std::string("inputs { text: 'a' }")));
  context.TryCancel();
  EXPECT_EQ(stream->Finish().error_code(), grpc::StatusCode::CANCELLED);
  // This returns only once the call has ended on the server too.
  server_->Stop(absl::InfiniteDuration());
}

TEST_F(StreamCall, GivesUpItsPlaceIfItsClientStallsAndAnotherNeedsIt) {
  options_.limits.max_streams = 1;
  options_.limits.stall_timeout = absl::Milliseconds(500);
  Restart();
  Context context;
  const auto stream = stub_->StreamBatches(&context);
  auto request =
      Parse<Request>("plan { collation { fixed: 100000 } batch_size: 1 tokenizer: 'wordpiece' }");
  for (int i = 0; i < 1000; ++i) request.add_inputs()->set_text("a");
  Response response;
  ASSERT_TRUE(stream->Write(request) && stream->Read(&response));

  const auto open_another = [&] {
    return AskRaw("/tokenfeed.v1.TokenizerService/DecodeStream", {}).status();
  };
  absl::Status status = open_another();
  EXPECT_THAT(status, FailsWith(absl::StatusCode::kUnavailable, "--max-streams"));
  while (absl::IsUnavailable(status)) status = open_another();
  EXPECT_OK(status);
  while (stream->Read(&response)) continue;
  EXPECT_EQ(stream->Finish().error_code(), grpc::StatusCode::UNAVAILABLE);
}

TEST_F(StreamCall, KeepsItsPlaceWhileItIsOnlyPaused) {
  options_.limits.max_streams = 1;
  options_.limits.stall_timeout = absl::ZeroDuration();
  Restart();
  Context context;
  const auto stream = stub_->DecodeStream(&context);
  v1::DecodeStreamResponse response;
  for (int round = 0; round < 3; ++round) {
    ASSERT_TRUE(stream->Write({}) && stream->Read(&response));
    absl::SleepFor(absl::Milliseconds(100));  // The server may not yet know that the reply left.
    EXPECT_THAT(AskRaw("/tokenfeed.v1.TokenizerService/DecodeStream", {}),
                FailsWith(absl::StatusCode::kUnavailable, "--max-streams"));
  }
  stream->WritesDone();
  EXPECT_TRUE(stream->Read(&response));
  EXPECT_OK(FromGrpc(stream->Finish()));
}

TEST_F(StreamCall, DecodesAsIdsArrive) {
  const std::string text = "one 🙂 two";
  const auto ids = Must(Ask(&Stub::Encode, "inputs { text: '" + text + "' }")).encodings(0).ids();
  Context context;
  const auto stream = stub_->DecodeStream(&context);
  std::string joined;
  v1::DecodeStreamResponse response;
  for (const uint32_t id : ids) {
    v1::DecodeStreamRequest request;
    request.add_ids(id);
    stream->Write(request);
    ASSERT_TRUE(stream->Read(&response));
    joined += response.text();
  }
  stream->WritesDone();
  ASSERT_TRUE(stream->Read(&response));
  EXPECT_EQ(joined + response.text(), text);
  EXPECT_FALSE(stream->Read(&response));
  EXPECT_OK(FromGrpc(stream->Finish()));
}

}  // namespace
}  // namespace tokenfeed::server
