# Precompiled headers. Parsing other libraries' headers is most of the work on a file, for the
# compiler and the linter alike.

add_custom_target(headers)
file(CONFIGURE OUTPUT empty.cc CONTENT "")

# tokenfeed_headers(<kind> <header>...): precompiles them, as a part of the target `headers`.
function(tokenfeed_headers kind)
  add_library(tokenfeed_${kind}_headers OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/empty.cc)
  target_precompile_headers(tokenfeed_${kind}_headers PRIVATE ${ARGN})
  add_dependencies(headers tokenfeed_${kind}_headers)
endfunction()

# A plain build compiles the product without, and so finds includes that are missing. GCC would
# refuse the header of the server's tests, as their libraries bring other flags.
function(tokenfeed_share_headers target kind)
  if(TOKENFEED_SANITIZE OR kind STREQUAL core_test)
    target_precompile_headers(${target} REUSE_FROM tokenfeed_${kind}_headers)
  endif()
endfunction()

set(core_headers
    <algorithm> <array> <filesystem> <functional> <map> <memory> <optional> <span> <variant>
    <absl/container/flat_hash_map.h> <absl/container/flat_hash_set.h>
    <absl/functional/function_ref.h> <absl/status/statusor.h> <absl/strings/str_format.h>
    <absl/synchronization/mutex.h>)
set(server_headers ${core_headers}
    <google/protobuf/map_field_inl.h> <google/protobuf/message.h> <grpcpp/grpcpp.h>)
tokenfeed_headers(core ${core_headers})
tokenfeed_headers(server ${server_headers})
