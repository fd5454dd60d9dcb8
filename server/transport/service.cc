#include "server/transport/service.h"

#include <grpcpp/impl/codegen/server_callback_handlers.h>

#include <deque>
#include <string>

#include "server/transport/stream_call.h"
#include "server/transport/unary_call.h"

namespace tokenfeed::server {
namespace {

namespace internal = grpc::internal;

// Registers its methods as generated code does, but each as a stream, which generated code cannot.
class Service final : public grpc::Service {
 public:
  Service(const Backend& backend, Metrics& metrics) : backend_(backend), metrics_(metrics) {
    AddUnary("ListTokenizers", ListTokenizers);
    AddUnary("Encode", Encode);
    AddUnary("CountTokens", CountTokens);
    AddUnary("Decode", Decode);
    AddUnary("Collate", Collate);
    AddUnary("Pack", Pack);
    AddStream("DecodeStream", NewDecodeStream);
    AddStream("StreamBatches", NewBatchStream);
    AddStream("ReadDataset", [this] { return NewDatasetStream(backend_.epoch_loads); });
  }

 private:
  void AddUnary(const std::string& name, UnaryHandler handler) {
    Add(name, [handler](const NewCall& call) { return StartUnaryCall(handler, call); });
  }

  template <typename NewHandler>
  void AddStream(const std::string& name, NewHandler new_handler) {
    Add(name, [new_handler](const NewCall& call) { return StartStreamCall(new_handler(), call); });
  }

  template <typename Start>
  void Add(const std::string& name, Start start) {
    paths_.push_back(std::string("/") + kServiceName + "/" + name);
    AddMethod(new internal::RpcServiceMethod(paths_.back().c_str(),
                                             internal::RpcMethod::BIDI_STREAMING, nullptr));
    const auto on_call = [this, start, metrics = metrics_.ForMethod(name)](auto* context) {
      return start({backend_, metrics, *context});
    };
    MarkMethodRawCallback(
        static_cast<int>(paths_.size() - 1),
        new internal::CallbackBidiHandler<grpc::ByteBuffer, grpc::ByteBuffer>(on_call));
  }

  Backend backend_;
  Metrics& metrics_;
  std::deque<std::string> paths_;
};

}  // namespace

std::unique_ptr<grpc::Service> NewService(const Backend& backend, Metrics& metrics) {
  return std::make_unique<Service>(backend, metrics);
}

}  // namespace tokenfeed::server
