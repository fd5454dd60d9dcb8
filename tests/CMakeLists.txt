find_package(GTest CONFIG REQUIRED)

add_library(tokenfeed_support STATIC support/files.cc)
target_link_libraries(tokenfeed_support PUBLIC tokenfeed_base GTest::gmock)
target_compile_definitions(tokenfeed_support PUBLIC
                           TOKENFEED_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_compile_options(tokenfeed_support PRIVATE -O0)
target_precompile_headers(tokenfeed_support PRIVATE <gmock/gmock.h> <gtest/gtest.h>
                          <absl/status/statusor.h> <absl/strings/str_format.h> <filesystem> <random>)
tokenfeed_configure(tokenfeed_support)

tokenfeed_test(core/base)
tokenfeed_test(core/text tokenfeed_text)
tokenfeed_test(core/tokenizer tokenfeed_tokenizer)
tokenfeed_test(core/formats tokenfeed_formats)
tokenfeed_test(core/hub tokenfeed_hub)
tokenfeed_test(core/collation tokenfeed_collation)
tokenfeed_test(core/packing tokenfeed_packing)
tokenfeed_test(core/feed tokenfeed_feed)
tokenfeed_test(core/dataset tokenfeed_dataset tokenfeed_formats)
tokenfeed_test(server tokenfeed_cli)
# The server's libraries bring flags that the shared header was not compiled with.
set_target_properties(server_test PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)

add_custom_target(benchmarks)
tokenfeed_benchmark(core tokenfeed_formats)
tokenfeed_benchmark(packing tokenfeed_packing)
tokenfeed_benchmark(transport tokenfeed_base tokenfeed_proto)
