#include "tests/server/served.h"

#include <grpc/grpc.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/security/credentials.h>

#include <chrono>

#include "core/formats/load.h"
#include "tests/support/chats.h"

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

const std::vector<NamedTokenizer>& ServedTest::Tokenizers() {
  static const std::vector<NamedTokenizer> tokenizers = {
      Must(NamedTokenizer::Create("bpe", Must(LoadTokenizer(Fixture("byte_bpe"))),
                                  {{{"default", kChatTemplate}}})),
      Must(NamedTokenizer::Create("wordpiece", Must(LoadTokenizer(Fixture("wordpiece")))))};
  return tokenizers;
}

ServedTest::ServedTest() {
  grpc_init();  // Never undone: the last grpc_shutdown may wait ten seconds for a poller.
  options_ = {.load = Serving(Tokenizers()),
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
    const std::string& method, const std::vector<std::string>& requests,
    grpc_compression_algorithm compression) {
  grpc::CompletionQueue queue;
  const auto completes = [&] {
    void* tag = nullptr;
    bool ok = false;
    return queue.Next(&tag, &ok) && ok;
  };
  Context context;
  context.set_compression_algorithm(compression);
  const auto stream = grpc::GenericStub(channel_).PrepareCall(&context, method, &queue);
  stream->StartCall(this);
  completes();
  for (const std::string& request : requests) {
    const grpc::Slice slice(request);
    stream->Write(grpc::ByteBuffer(&slice, 1), this);
    completes();
  }
  stream->WritesDone(this);
  completes();
  std::vector<std::string> replies;
  for (grpc::ByteBuffer reply; stream->Read(&reply, this), completes();) {
    grpc::Slice slice;
    EXPECT_TRUE(reply.DumpToSingleSlice(&slice).ok());
    replies.emplace_back(slice.begin(), slice.end());
  }
  grpc::Status status;
  stream->Finish(&status, this);
  completes();
  TF_RETURN_IF_ERROR(FromGrpc(status));
  return replies;
}

}  // namespace tokenfeed::server
