#include "tests/server/served.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/support/sync_stream.h>

#include <chrono>

#include "core/formats/load.h"

namespace tokenfeed::server {

absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

std::vector<int32_t> Int32s(const v1::Tensor& tensor) {
  EXPECT_EQ(tensor.dtype(), v1::DATA_TYPE_INT32);
  std::vector<int32_t> values(tensor.data().size() / sizeof(int32_t));
  tensor.data().copy(reinterpret_cast<char*>(values.data()), tensor.data().size());
  return values;
}

Context::Context() { set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(60)); }

ServedTest::ServedTest() {
  static const std::vector<NamedTokenizer> tokenizers = {
      {"bpe", Must(LoadTokenizer(Fixture("byte_bpe")))},
      {"wordpiece", Must(LoadTokenizer(Fixture("wordpiece")))}};
  options_ = {.tokenizers = tokenizers,
              .addresses = {{.path = folder_.path() / "socket"}},
              .workers = 2,
              .word_cache_bytes = 1 << 20};
  Restart();
}

void ServedTest::Restart() {
  stub_.reset();
  channel_.reset();
  server_.reset();
  server_ = Must(Server::Start(options_));
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  channel_ = grpc::CreateCustomChannel(server_->addresses().front().ToString(),
                                       grpc::InsecureChannelCredentials(), arguments);
  stub_ = v1::TokenizerService::NewStub(channel_);
}

absl::StatusOr<std::vector<std::string>> ServedTest::AskRaw(
    const std::string& method, const std::vector<std::string>& requests) {
  using grpc::ByteBuffer;
  using grpc::internal::RpcMethod;
  Context context;
  const std::unique_ptr<grpc::ClientReaderWriter<ByteBuffer, ByteBuffer>> stream(
      grpc::internal::ClientReaderWriterFactory<ByteBuffer, ByteBuffer>::Create(
          channel_.get(), RpcMethod(method.c_str(), RpcMethod::BIDI_STREAMING), &context));
  for (const std::string& request : requests) {
    const grpc::Slice slice(request);
    stream->Write(ByteBuffer(&slice, 1));
  }
  stream->WritesDone();
  std::vector<std::string> replies;
  for (ByteBuffer reply; stream->Read(&reply);) {
    grpc::Slice slice;
    EXPECT_TRUE(reply.DumpToSingleSlice(&slice).ok());
    replies.emplace_back(slice.begin(), slice.end());
  }
  TF_RETURN_IF_ERROR(FromGrpc(stream->Finish()));
  return replies;
}

}  // namespace tokenfeed::server
