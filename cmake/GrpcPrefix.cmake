# Takes gRPC, Protobuf, Abseil and OpenSSL from the installation in TOKENFEED_GRPC_PREFIX, and all
# other libraries from the system. The program then loads them from there.

list(PREPEND CMAKE_PREFIX_PATH ${TOKENFEED_GRPC_PREFIX})
# CMake's own FindProtobuf does not know that Protobuf has come to need Abseil.
set(CMAKE_FIND_PACKAGE_PREFER_CONFIG ON)

# These apply to every target, since a precompiled header must have the flags of its users.
include_directories(SYSTEM ${TOKENFEED_GRPC_PREFIX}/include)
add_compile_definitions(PROTOBUF_USE_DLLS)

# The libraries there need the libstdc++ and libgcc beside them, which may be newer than the
# compiler's. Those, OpenSSL and zlib are backward compatible, so the system's libraries, such as
# libcurl, share the newer copies, and the process holds one of each.
link_directories(${TOKENFEED_GRPC_PREFIX}/lib)

# A current Abseil deprecates the only constructors that Debian's has, such as MutexLock's.
add_compile_options(-Wno-deprecated-declarations)
