# The messages and the service's stubs, generated into the build folder.

find_package(Protobuf REQUIRED)
find_package(gRPC CONFIG REQUIRED)

file(GLOB protos CONFIGURE_DEPENDS tokenfeed/v1/*.proto)
add_library(tokenfeed_proto STATIC)
protobuf_generate(TARGET tokenfeed_proto PROTOS ${protos})
protobuf_generate(TARGET tokenfeed_proto PROTOS tokenfeed/v1/service.proto LANGUAGE grpc
                  PLUGIN "protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>"
                  GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc)
target_include_directories(tokenfeed_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tokenfeed_proto PUBLIC gRPC::grpc++ protobuf::libprotobuf)
