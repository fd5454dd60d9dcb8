cmake_minimum_required(VERSION 3.25)
project(tokenfeed VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A gRPC service that turns text into model-ready batches")

option(TOKENFEED_TESTS "Build the tests and benchmarks" ON)
option(TOKENFEED_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(cmake/Targets.cmake)

add_subdirectory(core)
add_subdirectory(proto)
add_subdirectory(server)
include(cmake/Install.cmake)
if(TOKENFEED_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
