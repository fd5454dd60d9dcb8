// Handlers that run typed operations on Protocol Buffers messages.

#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "core/base/status.h"
#include "server/calls/method.h"
#include "server/messages/request_reader.h"
#include "server/messages/response_writer.h"

namespace tokenfeed::server {

template <typename Response>
Reply Serialized(Planned<Response> planned) {
  return {planned.bytes,
          [make = std::move(planned.make)](const Call& call) mutable -> absl::StatusOr<Payload> {
            TF_ASSIGN_OR_RETURN(Response response, std::exchange(make, nullptr)(call));
            return Serialize(std::move(response), call.limits, call.executor);
          }};
}

// `operation` takes a `Request` and a Call, and returns a StatusOr<Planned<Response>>.
template <typename Request, typename Operation>
UnaryHandler BindUnary(Operation operation) {
  return [operation](std::string_view bytes, const Call& call) -> absl::StatusOr<Reply> {
    Request request;
    TF_RETURN_IF_ERROR(Parse(bytes, call.limits, request));
    TF_ASSIGN_OR_RETURN(auto planned, operation(request, call));
    return Serialized(std::move(planned));
  };
}

template <typename Request, typename Result>
UnaryHandler Bind(Result (*operation)(const Request&, const Call&)) {
  return BindUnary<Request>(operation);
}

template <typename Request, typename Response>
// Adapts a typed stream to serialized messages: it parses each request and serializes each
// response.
class BoundStream final : public StreamHandler {
 public:
  explicit BoundStream(std::unique_ptr<StreamOf<Request, Response>> typed)
      : typed_(std::move(typed)) {}

  absl::Status Take(const std::string_view& bytes, const Call& call) override {
    Request request;
    TF_RETURN_IF_ERROR(Parse(bytes, call.limits, request));
    return typed_->Take(request, call);
  }

  Event Next() override {
    TF_ASSIGN_OR_RETURN(std::optional<Planned<Response>> planned, typed_->Next());
    if (!planned) return std::nullopt;
    return Serialized(*std::move(planned));
  }

  void Open(const std::function<void()>& wake) override { typed_->Open(wake); }
  absl::Status End() override { return typed_->End(); }
  absl::Time due() const override { return typed_->due(); }
  bool is_over() const override { return typed_->is_over(); }
  uint64_t held_bytes() const override { return typed_->held_bytes(); }

 private:
  std::unique_ptr<StreamOf<Request, Response>> typed_;
};

// `new_stream` returns a unique_ptr to some StreamOf.
template <typename NewStream>
NewStreamHandler BindStream(const NewStream& new_stream) {
  return [new_stream] { return std::unique_ptr<StreamHandler>(new BoundStream(new_stream())); };
}

}  // namespace tokenfeed::server
