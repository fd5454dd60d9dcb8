#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include "transport/reflection.pb.h"

#include "tests/server/served.h"

namespace tokenfeed::server {
namespace {

using ReflectionRequest = grpc::reflection::v1::ServerReflectionRequest;
using ReflectionResponse = grpc::reflection::v1::ServerReflectionResponse;

class Reflection : public ServedTest, public testing::WithParamInterface<const char*> {
 protected:
  ReflectionResponse Reflect(const std::string& request) {
    const std::string method =
        absl::StrFormat("/grpc.reflection.%s.ServerReflection/ServerReflectionInfo", GetParam());
    ReflectionResponse response;
    EXPECT_TRUE(response.ParseFromString(
        Must(AskRaw(method, {Parse<ReflectionRequest>(request).SerializeAsString()})).at(0)));
    return response;
  }
};

TEST_P(Reflection, DescribesEveryServiceThatItListsWithAllItsImports) {
  const auto services = Reflect("list_services: '*'").list_services_response().service();
  EXPECT_EQ(services.size(), 4);
  for (const auto& service : services) {
    const ReflectionResponse response = Reflect("file_containing_symbol: '" + service.name() + "'");
    std::vector<google::protobuf::FileDescriptorProto> files;
    std::set<std::string> names;
    for (const std::string& bytes : response.file_descriptor_response().file_descriptor_proto()) {
      ASSERT_TRUE(files.emplace_back().ParseFromString(bytes));
      names.insert(files.back().name());
    }
    ASSERT_FALSE(files.empty()) << service.name();
    EXPECT_EQ(files[0].package() + "." + files[0].service(0).name(), service.name());
    for (const auto& file : files) EXPECT_THAT(names, testing::IsSupersetOf(file.dependency()));
  }
}

TEST_P(Reflection, FindsMethodsAndFilesOrSaysThatItCannot) {
  EXPECT_TRUE(Reflect("file_containing_symbol: 'tokenfeed.v1.TokenizerService.Pack'")
                  .has_file_descriptor_response());
  EXPECT_TRUE(
      Reflect("file_by_filename: 'tokenfeed/v1/packing.proto'").has_file_descriptor_response());
  EXPECT_EQ(Reflect("file_containing_symbol: 'no.Such'").error_response().error_code(),
            grpc::StatusCode::NOT_FOUND);
}

INSTANTIATE_TEST_SUITE_P(, Reflection, testing::Values("v1", "v1alpha"));

}  // namespace
}  // namespace tokenfeed::server
