#include <google/protobuf/descriptor.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/type_resolver.h>
#include <google/protobuf/util/type_resolver_util.h>
#include <simdjson.h>

#include <memory>
#include <utility>

#include "core/base/allocation.h"
#include "core/base/pacing.h"
#include "core/base/status.h"
#include "server/calls/open_call.h"
#include "server/gateway/json_reply.h"
#include "server/gateway/routes.h"

namespace tokenfeed::server {
namespace {

namespace util = google::protobuf::util;
using google::protobuf::DescriptorPool;

// Protobuf's JSON converter can be neither paused nor stopped, and takes up to a second for this
// much.
constexpr uint64_t kMostConvertedBytes = 8 << 20;
constexpr uint64_t kMemoryPerConvertedByte = 32;

// Rejects what Protobuf's converter would mishandle: it flattens a list within a list, at quadratic
// cost, and drops a null from a list.
absl::Status CheckLists(const simdjson::dom::element& value) {
  if (value.is_object()) {
    for (const auto member : simdjson::dom::object(value))
      TF_RETURN_IF_ERROR(CheckLists(member.value));
  }
  if (!value.is_array()) return absl::OkStatus();
  for (const simdjson::dom::element item : simdjson::dom::array(value)) {
    if (item.is_null() || item.is_array())
      return InvalidArgument("a list in the request holds a null or a list");
    TF_RETURN_IF_ERROR(CheckLists(item));
  }
  return absl::OkStatus();
}

absl::Status CheckJson(const std::string& json) {
  constexpr size_t kMostDepth = 32;
  simdjson::dom::parser parser;
  simdjson::dom::element root;
  simdjson::error_code error = parser.allocate(json.size(), kMostDepth);
  if (error == simdjson::SUCCESS) error = parser.parse(json).get(root);
  return error == simdjson::SUCCESS
             ? CheckLists(root)
             : InvalidArgument("the request is not JSON: %s", simdjson::error_message(error));
}

absl::Status FromLibrary(const auto& status) {
  return status.ok() ? absl::OkStatus()
                     : InvalidArgument("the request does not fit its message: %s",
                                       std::string(status.message()));
}

// Converts one type of message between JSON and the wire format.
class Converter {
 public:
  explicit Converter(const google::protobuf::Descriptor& type)
      : resolver_(util::NewTypeResolverForDescriptorPool("", DescriptorPool::generated_pool())),
        url_("/" + std::string(type.full_name())) {}

  absl::StatusOr<std::string> FromJson(std::string_view json) const {
    if (json.starts_with("\xEF\xBB\xBF")) json.remove_prefix(3);
    return Convert("request", json.empty() ? "{}" : json,
                   [&](const std::string& in, std::string* out) {
                     TF_RETURN_IF_ERROR(CheckJson(in));
                     return FromLibrary(util::JsonToBinaryString(resolver_.get(), url_, in, out));
                   });
  }

  absl::StatusOr<std::string> ToJson(const Payload& payload) const {
    TF_RETURN_IF_ERROR(CheckSize("reply", SizeOf(payload)));
    std::string bytes;
    for (const Buffer<char>& piece : payload) PacedAppend(bytes, {piece.data(), piece.size()});
    util::JsonPrintOptions options;
    options.preserve_proto_field_names = true;
    return Convert("reply", bytes, [&](const std::string& in, std::string* out) {
      return FromLibrary(util::BinaryToJsonString(resolver_.get(), url_, in, out, options));
    });
  }

 private:
  static absl::Status CheckSize(const char* what, uint64_t bytes) {
    if (bytes <= kMostConvertedBytes) return absl::OkStatus();
    return Error(absl::StatusCode::kResourceExhausted,
                 "the %s has %d bytes, but an RPC in JSON may have %d: use gRPC", what, bytes,
                 kMostConvertedBytes);
  }

  template <typename Function>
  static absl::StatusOr<std::string> Convert(const char* what, std::string_view in,
                                             Function convert) {
    TF_RETURN_IF_ERROR(CheckSize(what, in.size()));
    Reservation memory;
    memory.Resize(in.size() * kMemoryPerConvertedByte);
    const BlockingCall long_call;
    const WorkContext::Scope outside(nullptr);  // The library does not survive an exception.
    std::string out;
    TF_RETURN_IF_ERROR(convert(std::string(in), &out));
    return out;
  }

  std::shared_ptr<util::TypeResolver> resolver_;
  std::string url_;
};

UnaryHandler InJson(const UnaryHandler& handler, const google::protobuf::MethodDescriptor& rpc) {
  return [handler, in = Converter(*rpc.input_type()), out = Converter(*rpc.output_type())](
             std::string_view json, const Call& call) -> absl::StatusOr<Reply> {
    TF_ASSIGN_OR_RETURN(const std::string request, in.FromJson(json));
    TF_ASSIGN_OR_RETURN(Reply planned, handler(request, call));
    TF_RETURN_IF_ERROR(call.limits.CheckReply(planned.bytes));
    TF_ASSIGN_OR_RETURN(const Payload payload, planned.make(call));
    TF_ASSIGN_OR_RETURN(const std::string reply, out.ToJson(payload));
    return JsonReply().Raw(reply).Take();
  };
}

}  // namespace

std::vector<HttpRoute> RpcRoutes(std::span<const Method> methods) {
  std::vector<HttpRoute> routes;
  for (const Method& method : methods) {
    const auto* handler = std::get_if<UnaryHandler>(&method.handler);
    if (handler == nullptr) continue;
    const auto& rpc =
        *DescriptorPool::generated_pool()->FindMethodByName(method.service + "." + method.name);
    routes.push_back({"POST",
                      "/" + method.service + "/" + method.name,
                      {method.service, method.name, InJson(*handler, rpc)}});
  }
  return routes;
}

}  // namespace tokenfeed::server
