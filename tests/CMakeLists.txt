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
