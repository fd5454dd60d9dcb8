# What `cmake --install` and the Debian packages hold: the components `server` and `library`.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set_target_properties(tokenfeed PROPERTIES INSTALL_RPATH $ORIGIN/../lib/tokenfeed)
# Unlike a RUNPATH, an RPATH also finds the libraries' own libraries, and wins over LD_LIBRARY_PATH.
target_link_options(tokenfeed PRIVATE LINKER:--disable-new-dtags)
install(TARGETS tokenfeed COMPONENT server)
install(FILES ${arrow_libraries} DESTINATION lib/tokenfeed COMPONENT server)
install(DIRECTORY ${TOKENFEED_ARROW_DIR}/licenses/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/arrow
        COMPONENT server)
install(DIRECTORY proto/tokenfeed DESTINATION ${CMAKE_INSTALL_DATADIR}/tokenfeed/proto
        COMPONENT server)

# The part of core/ that loads a tokenizer, encodes, decodes, collates and packs.
add_library(tokenfeed_core INTERFACE)
target_link_libraries(tokenfeed_core INTERFACE tokenfeed_formats tokenfeed_packing)
target_compile_features(tokenfeed_core INTERFACE cxx_std_20)
set_target_properties(tokenfeed_core PROPERTIES EXPORT_NAME core)
install(TARGETS tokenfeed_core EXPORT tokenfeed INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
foreach(module base text tokenizer formats collation packing)
  set_target_properties(tokenfeed_${module} PROPERTIES EXPORT_NAME internal_${module})
  install(TARGETS tokenfeed_${module} EXPORT tokenfeed
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/tokenfeed COMPONENT library)
endforeach()

configure_file(cmake/InstallHeaders.cmake.in InstallHeaders.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/InstallHeaders.cmake COMPONENT library)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tokenfeed)
write_basic_package_version_file(tokenfeed-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT tokenfeed NAMESPACE tokenfeed:: FILE tokenfeed-targets.cmake
        DESTINATION ${package_folder} COMPONENT library)
install(FILES cmake/tokenfeed-config.cmake ${PROJECT_BINARY_DIR}/tokenfeed-config-version.cmake
        DESTINATION ${package_folder} COMPONENT library)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tokenfeed authors")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
    GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)

set(CPACK_DEBIAN_SERVER_PACKAGE_NAME tokenfeed)
set(CPACK_DEBIAN_SERVER_PACKAGE_SECTION net)
set(CPACK_DEBIAN_SERVER_DESCRIPTION "The server, and the .proto files of its API.")
set(CPACK_DEBIAN_SERVER_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_SERVER_PACKAGE_DEPENDS ca-certificates)

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libtokenfeed-dev)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The C++ library that encodes, decodes, collates and packs.")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS
    "libabsl-dev, libhwy-dev, libonig-dev, libsimdjson-dev, libssl-dev, pkgconf")

include(CPack)
