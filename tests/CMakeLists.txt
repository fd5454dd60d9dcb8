find_package(GTest CONFIG REQUIRED)

foreach(side core server)
  set(test_headers <gmock/gmock.h> <gtest/gtest.h> <random> <thread>)
  tokenfeed_headers(${side}_test ${${side}_headers} ${test_headers})
  target_link_libraries(tokenfeed_${side}_test_headers PRIVATE GTest::gmock)
  target_compile_options(tokenfeed_${side}_test_headers PRIVATE -O0)
endforeach()

add_library(tokenfeed_support STATIC support/files.cc)
target_link_libraries(tokenfeed_support PUBLIC tokenfeed_base GTest::gmock)
target_compile_definitions(tokenfeed_support PUBLIC
                           TOKENFEED_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_compile_options(tokenfeed_support PRIVATE -O0)
tokenfeed_share_headers(tokenfeed_support core_test)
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
tokenfeed_test(server tokenfeed_cli tokenfeed_charged_new)
target_link_options(server_test PRIVATE LINKER:--wrap=realloc) # See out_of_memory_test.cc.

add_custom_target(benchmarks)
tokenfeed_benchmark(core tokenfeed_formats)
tokenfeed_benchmark(packing tokenfeed_packing)
tokenfeed_benchmark(transport tokenfeed_base tokenfeed_proto)

if(TOKENFEED_SANITIZE)
  add_subdirectory(fuzz)
endif()

add_library(tokenfeed_tsan_bridge OBJECT EXCLUDE_FROM_ALL support/tsan_bridge.cc)
if(TOKENFEED_SANITIZE STREQUAL thread)
  target_link_libraries(server_test PRIVATE tokenfeed_tsan_bridge)
  target_link_options(server_test PRIVATE LINKER:--wrap=_ZN9tokenfeed4FreeEPv)
  set_target_properties(server_test PROPERTIES ENABLE_EXPORTS ON)
endif()
