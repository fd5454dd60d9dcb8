#include "server/transport/service.h"

#include "server/transport/stream_call.h"
#include "server/transport/unary_call.h"
#include "tokenfeed/v1/service.grpc.pb.h"

namespace tokenfeed::server {
namespace {

using grpc::ByteBuffer;
using Api = v1::TokenizerService;
using Context = grpc::CallbackServerContext;

// Every method takes its messages raw. Otherwise gRPC would parse them on its own threads, and a
// request that did not parse would look like the end of its stream.
template <template <typename> typename First, template <typename> typename... Rest>
struct Raw {
  using Type = First<typename Raw<Rest...>::Type>;
};
template <template <typename> typename Last>
struct Raw<Last> {
  using Type = Last<Api::Service>;
};
using RawService = Raw<Api::WithRawCallbackMethod_ListTokenizers, Api::WithRawCallbackMethod_Encode,
                       Api::WithRawCallbackMethod_CountTokens, Api::WithRawCallbackMethod_Decode,
                       Api::WithRawCallbackMethod_DecodeStream, Api::WithRawCallbackMethod_Collate,
                       Api::WithRawCallbackMethod_Pack, Api::WithRawCallbackMethod_StreamBatches,
                       Api::WithRawCallbackMethod_ReadDataset>::Type;

class Service final : public RawService {
 public:
  Service(const Backend& backend, Metrics& metrics) : backend_(backend), metrics_(metrics) {}

  grpc::ServerUnaryReactor* ListTokenizers(Context* context, const ByteBuffer* request,
                                           ByteBuffer* response) override {
    return StartUnaryCall(server::ListTokenizers, backend_, list_, *context, *request, *response);
  }

  grpc::ServerUnaryReactor* Encode(Context* context, const ByteBuffer* request,
                                   ByteBuffer* response) override {
    return StartUnaryCall(server::Encode, backend_, encode_, *context, *request, *response);
  }

  grpc::ServerUnaryReactor* CountTokens(Context* context, const ByteBuffer* request,
                                        ByteBuffer* response) override {
    return StartUnaryCall(server::CountTokens, backend_, count_, *context, *request, *response);
  }

  grpc::ServerUnaryReactor* Decode(Context* context, const ByteBuffer* request,
                                   ByteBuffer* response) override {
    return StartUnaryCall(server::Decode, backend_, decode_, *context, *request, *response);
  }

  grpc::ServerUnaryReactor* Collate(Context* context, const ByteBuffer* request,
                                    ByteBuffer* response) override {
    return StartUnaryCall(server::Collate, backend_, collate_, *context, *request, *response);
  }

  grpc::ServerUnaryReactor* Pack(Context* context, const ByteBuffer* request,
                                 ByteBuffer* response) override {
    return StartUnaryCall(server::Pack, backend_, pack_, *context, *request, *response);
  }

  StreamReactor* DecodeStream(Context* context) override {
    return StartStreamCall(NewDecodeStream(), backend_, decode_stream_, *context);
  }

  StreamReactor* StreamBatches(Context* context) override {
    return StartStreamCall(NewBatchStream(), backend_, stream_batches_, *context);
  }

  ReplyStreamReactor* ReadDataset(Context* context, const ByteBuffer* request) override {
    return StartStreamCall(NewDatasetStream(backend_.epoch_loads), backend_, read_dataset_,
                           *context, *request);
  }

 private:
  Backend backend_;
  Metrics& metrics_;
  MethodMetrics list_ = metrics_.ForMethod("ListTokenizers");
  MethodMetrics encode_ = metrics_.ForMethod("Encode");
  MethodMetrics count_ = metrics_.ForMethod("CountTokens");
  MethodMetrics decode_ = metrics_.ForMethod("Decode");
  MethodMetrics collate_ = metrics_.ForMethod("Collate");
  MethodMetrics pack_ = metrics_.ForMethod("Pack");
  MethodMetrics decode_stream_ = metrics_.ForMethod("DecodeStream");
  MethodMetrics stream_batches_ = metrics_.ForMethod("StreamBatches");
  MethodMetrics read_dataset_ = metrics_.ForMethod("ReadDataset");
};

}  // namespace

std::unique_ptr<grpc::Service> NewService(const Backend& backend, Metrics& metrics) {
  return std::make_unique<Service>(backend, metrics);
}

}  // namespace tokenfeed::server
