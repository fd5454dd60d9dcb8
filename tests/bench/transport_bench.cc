// A C++ client, and a gRPC server that does no work to compare with, for tests/bench/transport.py.
//
//   transport_bench echo ADDRESS BYTES          serves empty calls, and BYTES a streamed request
//   transport_bench stream ADDRESS CORPUS       streams CORPUS in, and packed batches out
//   transport_bench call ADDRESS ECHO CORPUS    times 200-byte Encode calls, and empty ones to ECHO

#include <grpcpp/grpcpp.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <ranges>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_format.h"

#include "core/base/memory.h"
#include "core/text/utf8.h"
#include "tests/bench/harness.h"
#include "tokenfeed/v1/service.grpc.pb.h"

namespace tokenfeed {
namespace {

using Service = v1::TokenizerService;

class EchoStream final : public grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer> {
 public:
  explicit EchoStream(const grpc::Slice& reply) : reply_(&reply, 1) { StartRead(&request_); }

  void OnReadDone(bool ok) override { ok ? StartWrite(&reply_) : Finish(grpc::Status::OK); }
  void OnWriteDone(bool /*ok*/) override { StartRead(&request_); }
  void OnDone() override { delete this; }

 private:
  grpc::ByteBuffer request_;
  grpc::ByteBuffer reply_;
};

class EchoService final : public Service::WithRawCallbackMethod_StreamBatches<
                              Service::WithCallbackMethod_ListTokenizers<Service::Service>> {
 public:
  explicit EchoService(size_t reply_bytes) {
    v1::StreamBatchesResponse reply;
    reply.mutable_batch()->mutable_packed()->mutable_input_ids()->mutable_data()->resize(
        reply_bytes);
    reply_ = grpc::Slice(reply.SerializeAsString());
  }

  grpc::ServerUnaryReactor* ListTokenizers(grpc::CallbackServerContext* context,
                                           const v1::ListTokenizersRequest* /*request*/,
                                           v1::ListTokenizersResponse* /*response*/) override {
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    reactor->Finish(grpc::Status::OK);
    return reactor;
  }

  grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>* StreamBatches(
      grpc::CallbackServerContext* /*context*/) override {
    return new EchoStream(reply_);
  }

 private:
  grpc::Slice reply_;
};

void Echo(const std::string& address, size_t reply_bytes) {
  EchoService service(reply_bytes);
  grpc::ServerBuilder builder;
  builder.AddListeningPort(address, grpc::InsecureServerCredentials()).RegisterService(&service);
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  std::cout << "ready\n" << std::flush;
  server->Wait();
}

void Check(const grpc::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.error_message());
}

grpc::Status EmptyCall(Service::Stub& stub) {
  grpc::ClientContext context;
  v1::ListTokenizersResponse response;
  return stub.ListTokenizers(&context, {}, &response);
}

std::unique_ptr<Service::Stub> Connect(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  auto stub = Service::NewStub(
      grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments));
  Check(EmptyCall(*stub));
  return stub;
}

void Stream(const std::string& address, const BenchCorpus& corpus) {
  std::vector<v1::StreamBatchesRequest> requests;
  for (const std::vector<std::string_view>& texts : corpus.requests()) {
    v1::StreamBatchesRequest& request = requests.emplace_back();
    for (const std::string_view text : texts) request.add_inputs()->set_text(std::string(text));
  }
  requests[0].mutable_plan()->mutable_packing()->set_max_length(2048);
  const auto stub = Connect(address);

  Stopwatch stopwatch;
  size_t reply_bytes = 0;
  Check(stopwatch.Time([&] {
    grpc::ClientContext context;
    const auto stream = stub->StreamBatches(&context);
    std::jthread writer([&] {
      for (const v1::StreamBatchesRequest& request : requests) stream->Write(request);
      stream->WritesDone();
    });
    for (v1::StreamBatchesResponse reply; stream->Read(&reply);)
      reply_bytes += reply.ByteSizeLong();
    writer.join();
    return stream->Finish();
  }));
  absl::PrintF("{\"seconds\": %f, \"bytes_per_request\": %d}\n", stopwatch.seconds(),
               reply_bytes / requests.size());
}

void Call(const std::string& address, const std::string& echo_address, const BenchCorpus& corpus) {
  constexpr size_t kCalls = 5000;
  constexpr size_t kTextBytes = 200;
  const auto server = Connect(address);
  const auto echo = Connect(echo_address);
  std::vector<double> encode_seconds;
  std::vector<double> empty_seconds;
  const auto time = [](std::vector<double>& seconds, auto call) {
    Stopwatch stopwatch;
    Check(stopwatch.Time(call));
    seconds.push_back(stopwatch.seconds());
  };
  for (std::string_view text : corpus.requests() | std::views::join) {
    while (text.size() >= kTextBytes && encode_seconds.size() < kCalls) {
      v1::EncodeRequest request;
      request.add_inputs()->set_text(text.data(), utf8::Floor(text, kTextBytes));
      text.remove_prefix(request.inputs(0).text().size());
      time(encode_seconds, [&] {
        grpc::ClientContext context;
        v1::EncodeResponse response;
        return server->Encode(&context, request, &response);
      });
      time(empty_seconds, [&] { return EmptyCall(*echo); });
    }
  }
  const auto percentiles = [](std::vector<double>& seconds) {
    std::ranges::sort(seconds);
    return absl::StrFormat("[%.7f, %.7f]", seconds.at(seconds.size() / 2),
                           seconds.at(seconds.size() * 99 / 100));
  };
  absl::PrintF("{\"encode\": %s, \"empty\": %s}\n", percentiles(encode_seconds),
               percentiles(empty_seconds));
}

}  // namespace
}  // namespace tokenfeed

// NOLINTNEXTLINE(bugprone-exception-escape): a failure ends the run, with its message.
int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  tokenfeed::KeepFreedMemory();
  if (arguments.at(0) == "echo") {
    tokenfeed::Echo(arguments.at(1), std::stoul(arguments.at(2)));
  } else if (arguments.at(0) == "stream") {
    tokenfeed::Stream(arguments.at(1), tokenfeed::BenchCorpus(arguments.at(2)));
  } else {
    tokenfeed::Call(arguments.at(1), arguments.at(2), tokenfeed::BenchCorpus(arguments.at(3)));
  }
}
