#include "server/transport/reflection.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>

#include "transport/reflection.pb.h"
#include "transport/reflection_v1alpha.pb.h"

#include "server/calls/protobuf_binding.h"
#include "server/runtime/account.h"

namespace tokenfeed::server {
namespace {

using google::protobuf::DescriptorPool;
using google::protobuf::FileDescriptor;
using Request = grpc::reflection::v1::ServerReflectionRequest;
using Response = grpc::reflection::v1::ServerReflectionResponse;

void Refuse(absl::StatusCode code, const char* reason, Response& response) {
  response.mutable_error_response()->set_error_code(static_cast<int>(code));
  response.mutable_error_response()->set_error_message(reason);
}

// Adds the file, and all that it imports.
void Describe(const FileDescriptor* file, Response& response) {
  if (file == nullptr) {
    Refuse(absl::StatusCode::kNotFound, "the server knows no such file or symbol", response);
    return;
  }
  std::vector<const FileDescriptor*> files = {file};
  for (size_t done = 0; done < files.size(); ++done) {
    google::protobuf::FileDescriptorProto description;
    files[done]->CopyTo(&description);
    response.mutable_file_descriptor_response()->add_file_descriptor_proto(
        description.SerializeAsString());
    for (int i = 0; i < files[done]->dependency_count(); ++i) {
      const FileDescriptor* imported = files[done]->dependency(i);
      if (std::ranges::count(files, imported) == 0) files.push_back(imported);
    }
  }
}

// The generated pool loads a file only when one of its top-level symbols is looked up, such as a
// service but not a method. So the services are looked up first.
const FileDescriptor* FileOf(const std::string& symbol, const std::vector<std::string>& services) {
  const DescriptorPool& pool = *DescriptorPool::generated_pool();
  for (const std::string& service : services) std::ignore = pool.FindServiceByName(service);
  return pool.FindFileContainingSymbol(symbol);
}

Response Reflect(const Request& request, const std::vector<std::string>& services) {
  const DescriptorPool& pool = *DescriptorPool::generated_pool();
  Response response;
  response.set_valid_host(request.host());
  *response.mutable_original_request() = request;
  switch (request.message_request_case()) {
    case Request::kFileByFilename:
      Describe(pool.FindFileByName(request.file_by_filename()), response);
      break;
    case Request::kFileContainingSymbol:
      Describe(FileOf(request.file_containing_symbol(), services), response);
      break;
    case Request::kFileContainingExtension:  // The API has no extensions.
      Describe(nullptr, response);
      break;
    case Request::kAllExtensionNumbersOfType:
      if (pool.FindMessageTypeByName(request.all_extension_numbers_of_type()) == nullptr) {
        Describe(nullptr, response);
      } else {
        response.mutable_all_extension_numbers_response()->set_base_type_name(
            request.all_extension_numbers_of_type());
      }
      break;
    case Request::kListServices:
      for (const std::string& service : services) {
        response.mutable_list_services_response()->add_service()->set_name(service);
      }
      break;
    default:
      Refuse(absl::StatusCode::kUnimplemented, "the request asks for nothing known", response);
  }
  return response;
}

class ReflectionStream final : public StreamOf<Request, Response> {
 public:
  explicit ReflectionStream(std::vector<std::string> services) : services_(std::move(services)) {}

  absl::Status Take(const Request& request, const Call& /*call*/) override {
    const Account::Overdraft for_protobuf;
    owed_ = Reflect(request, services_);
    return absl::OkStatus();
  }

  absl::Status End() override { return absl::OkStatus(); }

  Event Next() override {
    if (!owed_) return std::nullopt;
    return Planned<Response>::Ready(*std::exchange(owed_, std::nullopt));
  }

 private:
  const std::vector<std::string> services_;
  std::optional<Response> owed_;
};

}  // namespace

std::vector<Method> ReflectionMethods(std::vector<std::string> services) {
  constexpr std::array kNames = {"grpc.reflection.v1.ServerReflection",
                                 "grpc.reflection.v1alpha.ServerReflection"};
  std::ignore = grpc::reflection::v1alpha::Anchor::descriptor();
  services.insert(services.end(), kNames.begin(), kNames.end());
  const NewStreamHandler handler =
      BindStream([services]() -> std::unique_ptr<StreamOf<Request, Response>> {
        return std::make_unique<ReflectionStream>(services);
      });
  std::vector<Method> methods;
  methods.reserve(kNames.size());
  for (const char* name : kNames) {
    methods.push_back(
        {.service = name, .name = "ServerReflectionInfo", .handler = handler, .is_probe = true});
  }
  return methods;
}

}  // namespace tokenfeed::server
