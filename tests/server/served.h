#pragma once

#include <google/protobuf/text_format.h>
#include <grpcpp/client_context.h>

#include <memory>
#include <string>

#include "server/transport/server.h"
#include "tests/support/files.h"
#include "tests/support/status.h"
#include "tokenfeed/v1/service.grpc.pb.h"

namespace tokenfeed::server {

// The message that `text` spells in the Protocol Buffers text format.
template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return message;
}

// Matches the message that `text` spells.
MATCHER_P(IsMessage, text, "") {
  *result_listener << "which is " << arg.ShortDebugString();
  return arg.ShortDebugString() == Parse<std::decay_t<decltype(arg)>>(text).ShortDebugString();
}

absl::Status FromGrpc(const grpc::Status& status);

// The elements of an INT32 tensor.
std::vector<int32_t> Int32s(const v1::Tensor& tensor);

// A call's context, with a deadline so that a test fails rather than hangs.
struct Context : grpc::ClientContext {
  Context();
};

// Runs a server of the fixtures, named "bpe" and "wordpiece", on a Unix socket of its own.
class ServedTest : public testing::Test {
 protected:
  using Stub = v1::TokenizerService::Stub;

  ServedTest();

  static const std::vector<NamedTokenizer>& Tokenizers();

  // Starts it anew with `options_`.
  void Restart();

  template <typename Request, typename Response>
  using Method = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&, Response*);

  template <typename Request, typename Response>
  absl::StatusOr<Response> Ask(Method<Request, Response> method, const Request& request) {
    Context context;
    Response response;
    TF_RETURN_IF_ERROR(FromGrpc((*stub_.*method)(&context, request, &response)));
    return response;
  }
  template <typename Request, typename Response>
  absl::StatusOr<Response> Ask(Method<Request, Response> method, const std::string& request) {
    return Ask(method, Parse<Request>(request));
  }

  // Sends the requests to a method of any service, whatever their bytes, and returns the replies.
  absl::StatusOr<std::vector<std::string>> AskRaw(
      const std::string& method, const std::vector<std::string>& requests,
      grpc_compression_algorithm compression = GRPC_COMPRESS_NONE);

  TempFolder folder_;
  ServerOptions options_;
  std::unique_ptr<Server> server_;
  std::shared_ptr<grpc::Channel> channel_;
  std::unique_ptr<Stub> stub_;
};

}  // namespace tokenfeed::server
