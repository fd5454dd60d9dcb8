# A build for Clang's sanitizers.

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  message(FATAL_ERROR "TOKENFEED_SANITIZE needs Clang")
endif()

# NDEBUG stays, as Debian's Protobuf has another ABI without it. The assertions of the standard
# library check indices that are wrong but lie inside an allocation.
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_compile_options(-O1 -g1 -fno-omit-frame-pointer -fsanitize=${TOKENFEED_SANITIZE}
                    -fno-sanitize-recover=all)
# Counting edges is cheap, and lets the fuzzers run from the tests' build too. A build for fuzzing
# also traces comparisons, which guides them better and would slow the tests.
if(TOKENFEED_SANITIZE MATCHES address AND NOT TOKENFEED_SANITIZE MATCHES fuzzer)
  add_compile_options(-fsanitize-coverage=inline-8bit-counters,pc-table)
endif()
# GCC 12's own stable_sort calls a deprecated function.
add_compile_options(-Wno-deprecated-declarations)
add_link_options(-fsanitize=${TOKENFEED_SANITIZE} -fuse-ld=lld)
# TSan's `new` cannot be replaced, and the server has its own. That calls malloc, which TSan sees.
if(TOKENFEED_SANITIZE STREQUAL thread)
  add_link_options(-fno-sanitize-link-c++-runtime)
endif()
