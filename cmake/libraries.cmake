set(Boost_USE_STATIC_LIBS ON)
set(OPENSSL_USE_STATIC_LIBS ON)
find_package(Threads REQUIRED)
find_package(Boost 1.81 REQUIRED COMPONENTS json url)
find_package(OpenSSL 3 REQUIRED)
find_package(PkgConfig REQUIRED)
find_program(PROTOC protoc REQUIRED)
find_program(GRPC_PLUGIN grpc_cpp_plugin REQUIRED)

# Debian has no static fmt; base/format.cc compiles it once.
find_path(FMT_INCLUDE_DIR fmt/core.h REQUIRED)
add_library(fmt_headers INTERFACE)
target_include_directories(fmt_headers SYSTEM INTERFACE ${FMT_INCLUDE_DIR})

find_library(YAML_CPP_LIBRARY libyaml-cpp.a REQUIRED)
add_library(yaml_cpp INTERFACE)
target_link_libraries(yaml_cpp INTERFACE ${YAML_CPP_LIBRARY})

# With those of its libraries that reading tar, zip and compressed files needs.
add_library(libarchive INTERFACE)
target_link_libraries(libarchive INTERFACE -l:libarchive.a -l:libnettle.a -l:liblzma.a -l:libbz2.a -l:libzstd.a -l:libz.a)

# Its CMake package names only the shared libraries.
pkg_check_modules(ABSEIL REQUIRED absl_strings absl_time)
list(REMOVE_DUPLICATES ABSEIL_STATIC_LIBRARIES)
list(FILTER ABSEIL_STATIC_LIBRARIES INCLUDE REGEX "^absl_")
list(TRANSFORM ABSEIL_STATIC_LIBRARIES REPLACE "(.+)" "-l:lib\\1.a")
list(JOIN ABSEIL_STATIC_LIBRARIES "," abseil_archives)
add_library(abseil INTERFACE)
target_link_libraries(abseil INTERFACE "-Wl,--start-group,${abseil_archives},--end-group")

pkg_check_modules(GRPC REQUIRED grpc++ protobuf re2)
list(REMOVE_DUPLICATES GRPC_STATIC_LIBRARIES)
list(REMOVE_ITEM GRPC_STATIC_LIBRARIES ssl crypto dl rt pthread)
list(TRANSFORM GRPC_STATIC_LIBRARIES REPLACE "(.+)" "-l:lib\\1.a")
# CMake takes the group for a flag, and may put OpenSSL before it, which GNU ld does not forgive.
list(APPEND GRPC_STATIC_LIBRARIES ${OPENSSL_SSL_LIBRARY} ${OPENSSL_CRYPTO_LIBRARY})
list(JOIN GRPC_STATIC_LIBRARIES "," grpc_archives)
add_library(grpc_static INTERFACE)
target_link_libraries(grpc_static INTERFACE "-Wl,--start-group,${grpc_archives},--end-group" OpenSSL::SSL Threads::Threads)
