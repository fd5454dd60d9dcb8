# find_package(tokenfeed) gives the target tokenfeed::core.

include(CMakeFindDependencyMacro)
find_dependency(absl CONFIG)
find_dependency(hwy CONFIG)
find_dependency(simdjson CONFIG)
find_dependency(OpenSSL)
find_dependency(PkgConfig)
pkg_check_modules(oniguruma QUIET IMPORTED_TARGET oniguruma)
if(NOT oniguruma_FOUND)
  set(tokenfeed_FOUND FALSE)
  set(tokenfeed_NOT_FOUND_MESSAGE "tokenfeed needs Oniguruma, which pkg-config does not find")
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/tokenfeed-targets.cmake)
