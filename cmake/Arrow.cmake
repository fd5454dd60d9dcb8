# Debian 12 has no Arrow, so its headers and libraries come from Apache's pyarrow wheel, which
# deploy/install-arrow unpacks. Only the server needs them.

set(TOKENFEED_ARROW_DIR ${PROJECT_SOURCE_DIR}/build/arrow CACHE PATH "What deploy/install-arrow made")

add_library(tokenfeed_arrow INTERFACE)
target_include_directories(tokenfeed_arrow SYSTEM INTERFACE ${TOKENFEED_ARROW_DIR}/include)
foreach(name parquet arrow_s3 arrow)
  file(GLOB library ${TOKENFEED_ARROW_DIR}/lib/lib${name}.so.*)
  if(NOT library)
    message(FATAL_ERROR "Arrow is not in ${TOKENFEED_ARROW_DIR}: run deploy/install-arrow with that")
  endif()
  target_link_libraries(tokenfeed_arrow INTERFACE ${library})
  list(APPEND arrow_libraries ${library})
endforeach()
