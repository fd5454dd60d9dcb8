# Precompiled headers. Parsing other libraries' headers is most of the work on a file, for the
# compiler and the linter alike. They hide missing includes, which a build with
# -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON finds.

add_compile_options(-pthread) # gRPC brings it, and a header must have the flags of its users.
add_custom_target(headers)
file(CONFIGURE OUTPUT empty.cc CONTENT "")

# tokenfeed_headers(<kind> <header>...): precompiles them, as a part of the target `headers`.
function(tokenfeed_headers kind)
  add_library(tokenfeed_${kind}_headers OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/empty.cc)
  target_precompile_headers(tokenfeed_${kind}_headers PRIVATE ${ARGN})
  add_dependencies(headers tokenfeed_${kind}_headers)
endfunction()

function(tokenfeed_share_headers target kind)
  target_precompile_headers(${target} REUSE_FROM tokenfeed_${kind}_headers)
  # GCC 12 drops the pragma with which Abseil silences this.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
endfunction()

set(core_headers
    <algorithm> <array> <filesystem> <functional> <map> <memory> <optional> <span> <variant>
    <absl/container/flat_hash_map.h> <absl/container/flat_hash_set.h>
    <absl/functional/function_ref.h> <absl/status/statusor.h> <absl/strings/str_format.h>
    <absl/synchronization/mutex.h>)
set(server_headers ${core_headers}
    <google/protobuf/map_field.h> <google/protobuf/message.h> <grpcpp/grpcpp.h>)
tokenfeed_headers(core ${core_headers})
tokenfeed_headers(server ${server_headers})
