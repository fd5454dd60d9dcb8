#include <random>

#include "tests/server/served.h"

namespace tokenfeed::server {
namespace {

class CompressedRequest : public ServedTest,
                          public testing::WithParamInterface<grpc_compression_algorithm> {
 protected:
  static std::string RequestOf(const std::string& text) {
    v1::EncodeRequest request;
    request.add_inputs()->set_text(text);
    return request.SerializeAsString();
  }
};

constexpr const char* kEncode = "/tokenfeed.v1.TokenizerService/Encode";

TEST_P(CompressedRequest, GetsTheSameAnswer) {
  std::mt19937 random(1);
  std::string noise;
  while (noise.size() < 700'000) noise += std::to_string(random()) + " ";
  // One inflates to just a step of the inflater.
  for (const std::string& text : {std::string(), std::string(500, 'a'), noise,
                                  std::string((128 << 10) - 8, ' '), std::string(300'000, ' ')}) {
    const std::vector requests = {RequestOf(text)};
    EXPECT_TRUE(Must(AskRaw(kEncode, requests, GetParam())) == Must(AskRaw(kEncode, requests)));
  }
  v1::DecodeStreamRequest ids;
  ids.mutable_ids()->Resize(5000, 70);
  const std::vector requests = {ids.SerializeAsString(), std::string(), ids.SerializeAsString()};
  const std::string method = "/tokenfeed.v1.TokenizerService/DecodeStream";
  EXPECT_EQ(Must(AskRaw(method, requests, GetParam())), Must(AskRaw(method, requests)));
}

TEST_P(CompressedRequest, IsInflatedOnlyUpToTheLimit) {
  const std::string request = RequestOf(std::string(100'000, ' '));
  options_.limits.max_request_bytes = request.size();
  Restart();
  EXPECT_OK(AskRaw(kEncode, {request}, GetParam()));
  EXPECT_THAT(AskRaw(kEncode, {RequestOf(std::string(100'001, ' '))}, GetParam()),
              FailsWith(absl::StatusCode::kResourceExhausted, "inflates to more than"));
}

TEST_P(CompressedRequest, CannotMakeAProbeTakeMemory) {
  for (const char* method : {"/grpc.health.v1.Health/Check", "/grpc.health.v1.Health/Watch",
                             "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo"}) {
    EXPECT_THAT(AskRaw(method, {std::string(4 << 20, '\0')}, GetParam()),
                FailsWith(absl::StatusCode::kResourceExhausted, "health or reflection"));
  }
}

INSTANTIATE_TEST_SUITE_P(, CompressedRequest,
                         testing::Values(GRPC_COMPRESS_GZIP, GRPC_COMPRESS_DEFLATE));

}  // namespace
}  // namespace tokenfeed::server
