// Any bytes, as the requests of the RPC that the first byte picks, or over HTTP. They must be
// refused with a status that blames them, or get replies that parse and keep to the limit.

#include <simdjson.h>

#include <array>
#include <ranges>
#include <string>
#include <utility>

#include "core/base/status.h"
#include "core/formats/load.h"
#include "server/calls/service.h"
#include "server/gateway/routes.h"
#include "server/messages/dataset_reader.h"
#include "server/messages/request_reader.h"
#include "server/transport/http/request_parser.h"
#include "server/transport/library_logs.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/support/chats.h"
#include "tests/support/files.h"
#include "tokenfeed/v1/service.pb.h"

namespace tokenfeed::server {
namespace {

constexpr Limits kLimits = {.max_inputs = 1000, .max_reply_bytes = 1 << 18, .max_held_tokens = 500};

const Call& TheCall() {
  static Metrics metrics;
  static const std::array<NamedTokenizer, 2> tokenizers = {
      NamedTokenizer::Create("a", LoadTokenizer(Fixture("byte_bpe")).value(),
                             {{{"default", kChatTemplate}}})
          .value(),
      NamedTokenizer::Create("b", LoadTokenizer(Fixture("wordpiece")).value()).value()};
  static Catalog catalog(/*threads=*/1, {.total = 1 << 17, .most = 1 << 16}, metrics);
  static Catalog::View view(catalog);
  if (view.All().empty()) {
    catalog.Serve(tokenizers);
    catalog.ShareCaches();
  }
  static InlineExecutor executor;
  static const Call call{view, kLimits, executor};
  CaptureLibraryLogs();
  return call;
}

template <typename Response>
absl::Status CheckReply(Reply reply) {
  TF_RETURN_IF_ERROR(kLimits.CheckReply(reply.bytes));
  TF_ASSIGN_OR_RETURN(const Payload payload, reply.make(TheCall()));
  std::string bytes;
  for (const Buffer<char>& piece : payload) bytes.append(piece.begin(), piece.end());
  Require(bytes.size() <= kLimits.max_reply_bytes);
  Require(Response().ParseFromString(bytes));
  return absl::OkStatus();
}

template <typename Response>
absl::Status Unary(const Method& method, std::string_view request) {
  TF_ASSIGN_OR_RETURN(Reply reply, std::get<UnaryHandler>(method.handler)(request, TheCall()));
  return CheckReply<Response>(std::move(reply));
}

template <typename Response>
absl::Status Streaming(const Method& method, std::string_view requests) {
  const std::unique_ptr<StreamHandler> handler = std::get<NewStreamHandler>(method.handler)();
  int replies_left = 30;  // A small request can rightly ask for billions.
  for (bool ended = false; !ended;) {
    ended = requests.empty();
    TF_RETURN_IF_ERROR(ended ? handler->End() : handler->Take(TakePart(requests), TheCall()));
    while (true) {
      TF_ASSIGN_OR_RETURN(std::optional<Reply> reply, handler->Next());
      if (!reply) break;
      TF_RETURN_IF_ERROR(CheckReply<Response>(*std::move(reply)));
      if (--replies_left == 0) return absl::OkStatus();
    }
  }
  return absl::OkStatus();
}

// Up to where it would read files, which dataset_fuzzer.cc covers.
absl::Status Dataset(const Method& /*method*/, std::string_view bytes) {
  v1::ReadDatasetRequest request;
  TF_RETURN_IF_ERROR(Parse(bytes, kLimits, request));
  TF_ASSIGN_OR_RETURN(const auto* served, TheCall().catalog.Find(request.plan().tokenizer()));
  TF_RETURN_IF_ERROR(ReadShare(request).status());
  return ReadEpochSpec(request, *served, kLimits).status();
}

absl::Status Mixture(const Method& /*method*/, std::string_view bytes) {
  v1::ReadMixtureRequest request;
  TF_RETURN_IF_ERROR(Parse(bytes, kLimits, request));
  TF_ASSIGN_OR_RETURN(const auto* served, TheCall().catalog.Find(request.plan().tokenizer()));
  TF_ASSIGN_OR_RETURN(const Share share, ReadShare(request));
  TF_ASSIGN_OR_RETURN(const MixtureSpec spec, ReadMixtureSpec(request, *served, kLimits));
  return spec.Check(share.world_size);
}

// In the order of service.proto.
constexpr std::array kChecks = {Unary<v1::ListTokenizersResponse>,
                                Unary<v1::EncodeResponse>,
                                Unary<v1::CountTokensResponse>,
                                Unary<v1::DecodeResponse>,
                                Streaming<v1::DecodeStreamResponse>,
                                Unary<v1::CollateResponse>,
                                Unary<v1::PackResponse>,
                                Streaming<v1::StreamBatchesResponse>,
                                Dataset,
                                Unary<v1::RenderChatResponse>,
                                Mixture,
                                Unary<v1::ListTokensResponse>,
                                Unary<v1::ChunkResponse>};

// The bytes are a whole HTTP request.
absl::Status OverHttp(std::span<const Method> methods, std::string_view bytes) {
  static const std::array routes = {VllmRoutes(), RpcRoutes(methods)};
  RequestParser parser;
  for (size_t taken = 1; taken > 0 && !parser.is_done(); bytes.remove_prefix(taken)) {
    TF_ASSIGN_OR_RETURN(taken, parser.Take(bytes));
  }
  // What follows the head counts as the body too, so that a changed body need not keep its length.
  const std::string body =
      std::string(parser.request().body.begin(), parser.request().body.end()).append(bytes);
  for (const HttpRoute& route : routes | std::views::join) {
    if (route.path != parser.request().path) continue;
    TF_ASSIGN_OR_RETURN(Reply reply, std::get<UnaryHandler>(route.method.handler)(body, TheCall()));
    TF_ASSIGN_OR_RETURN(const Payload json, reply.make(TheCall()));
    simdjson::dom::parser reader;
    Require(reader.parse(json[0].data(), json[0].size()).error() == simdjson::SUCCESS);
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace tokenfeed::server

void tokenfeed::Fuzz(std::string_view input) {
  static const std::vector<server::Method> methods = server::ServiceMethods(/*loads=*/nullptr);
  const size_t index = TakeByte(input) % (methods.size() + 1);
  const absl::Status status = index == methods.size()
                                  ? server::OverHttp(methods, input)
                                  : server::kChecks.at(index)(methods[index], input);
  Require(status.ok() || absl::IsInvalidArgument(status) || absl::IsNotFound(status) ||
          absl::IsResourceExhausted(status) || absl::IsFailedPrecondition(status) ||
          absl::IsPermissionDenied(status));
}
