# How a folder of sources becomes a target.

function(tokenfeed_configure target)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  # Fused multiply-adds would make Unigram scores and packing plans depend on the CPU.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                         -ffp-contract=off $<$<BOOL:${TOKENFEED_WERROR}>:-Werror>)
endfunction()

# For a target whose plain loops over tokens GCC turns into vector code only at -O3.
function(tokenfeed_vectorize target)
  if(NOT TOKENFEED_SANITIZE)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O3>)
  endif()
endfunction()

# With sanitizers, a folder's sources are compiled and linted as one. That is several times as fast,
# and is why no two of them may define the same private name.
function(tokenfeed_join_sources target)
  if(NOT TOKENFEED_SANITIZE)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
endfunction()

# tokenfeed_module(<folder> <dependency>...): the library tokenfeed_<folder>, of every source below
# the folder.
function(tokenfeed_module folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_library(tokenfeed_${folder} STATIC ${sources})
  target_link_libraries(tokenfeed_${folder} PUBLIC ${ARGN})
  tokenfeed_configure(tokenfeed_${folder})
  tokenfeed_join_sources(tokenfeed_${folder})
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME side)
  tokenfeed_share_headers(tokenfeed_${folder} ${side})
endfunction()

# tokenfeed_test(<folder> <dependency>...): the program <folder's last name>_test, of every source
# below the folder.
function(tokenfeed_test folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE tokenfeed_support GTest::gmock_main ${ARGN})
  string(REGEX MATCH "^[a-z]+" side ${folder})
  tokenfeed_share_headers(${name}_test ${side}_test)
  set_target_properties(${name}_test PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  tokenfeed_configure(${name}_test)
  tokenfeed_join_sources(${name}_test)
  # Tests gain nothing from the optimizer, and build several times as fast without it.
  target_compile_options(${name}_test PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
endfunction()

# tokenfeed_benchmark(<name> <dependency>...): the program <name>_bench, a part of the target
# `benchmarks` alone.
function(tokenfeed_benchmark name)
  add_executable(${name}_bench EXCLUDE_FROM_ALL bench/${name}_bench.cc)
  target_link_libraries(${name}_bench PRIVATE ${ARGN})
  set_target_properties(${name}_bench PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  tokenfeed_configure(${name}_bench)
  tokenfeed_share_headers(${name}_bench core)
  add_dependencies(benchmarks ${name}_bench)
endfunction()
