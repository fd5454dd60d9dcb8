# Each module names all that it may use, so dependencies can only point one way.

find_package(absl CONFIG REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(Protobuf REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)

# The messages of health and reflection.
file(GLOB probe_protos CONFIGURE_DEPENDS transport/*.proto)
add_library(tokenfeed_probes STATIC)
protobuf_generate(TARGET tokenfeed_probes PROTOS ${probe_protos})
target_include_directories(tokenfeed_probes SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tokenfeed_probes PUBLIC protobuf::libprotobuf)

# A program that links this has `new` charge the ledger.
add_library(tokenfeed_charged_new OBJECT charged_new.cc)
target_link_libraries(tokenfeed_charged_new PUBLIC tokenfeed_base)
tokenfeed_configure(tokenfeed_charged_new)

tokenfeed_module(runtime tokenfeed_chat tokenfeed_mixture absl::any_invocable prometheus-cpp::core)
target_link_libraries(tokenfeed_runtime PRIVATE spdlog::spdlog)
tokenfeed_module(messages tokenfeed_runtime tokenfeed_chunking tokenfeed_feed tokenfeed_proto)
tokenfeed_module(handlers tokenfeed_messages)
tokenfeed_module(calls tokenfeed_handlers)
tokenfeed_module(gateway tokenfeed_calls)
tokenfeed_module(transport tokenfeed_gateway tokenfeed_probes Boost::headers OpenSSL::SSL
                 PkgConfig::microhttpd ZLIB::ZLIB)
tokenfeed_module(commands tokenfeed_chat tokenfeed_chunking tokenfeed_packing tokenfeed_proto tokenfeed_records)
tokenfeed_module(corpus tokenfeed_commands tokenfeed_messages)
target_link_libraries(tokenfeed_corpus PRIVATE tokenfeed_arrow)
tokenfeed_module(cli tokenfeed_transport tokenfeed_corpus tokenfeed_formats tokenfeed_hub)
target_link_libraries(tokenfeed_cli PRIVATE CLI11::CLI11)
foreach(target tokenfeed_runtime tokenfeed_cli)
  target_compile_definitions(${target} PRIVATE TOKENFEED_VERSION="${PROJECT_VERSION}")
endforeach()
tokenfeed_vectorize(tokenfeed_messages)

add_executable(tokenfeed main.cc)
target_link_libraries(tokenfeed PRIVATE tokenfeed_cli tokenfeed_charged_new)
tokenfeed_configure(tokenfeed)
