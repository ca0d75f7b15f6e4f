cmake_minimum_required(VERSION 3.25)
project(quorate VERSION 0.1.0 LANGUAGES CXX)

include(cmake/toolchain.cmake)
include(cmake/libraries.cmake)
include(cmake/modules.cmake)

# A module may include only the modules that it names here.
quorate_module(base LINKS fmt_headers Boost::json Threads::Threads)
quorate_module(net USES base LINKS OpenSSL::SSL -l:libcares.a)
quorate_module(pki USES base LINKS OpenSSL::Crypto)
quorate_module(kube USES base net LINKS Boost::json yaml_cpp -l:libzstd.a)
quorate_module(etcd USES base net LINKS grpc_static)
quorate_module(api USES base LINKS Boost::json)
quorate_module(plan USES base api)
quorate_module(stores USES base net pki LINKS -l:libpugixml.a)
quorate_module(backup USES base api net pki stores LINKS OpenSSL::Crypto -l:libzstd.a)
quorate_module(capture USES base api backup etcd net pki stores)
quorate_module(merge USES base pki LINKS OpenSSL::Crypto)
quorate_module(druid USES base api merge stores LINKS Boost::json OpenSSL::Crypto -l:libz.a)
quorate_module(restore USES base api backup druid merge pki stores)
quorate_module(upkeep USES base api backup control druid etcd merge net pki restore stores)
quorate_module(control USES base api etcd net pki LINKS grpc_static)
quorate_module(agent USES base api control etcd net pki)
quorate_module(node USES base api agent kube net pki)
quorate_module(hosts USES base api kube plan)
quorate_module(operator USES base api control druid hosts kube net pki plan)
quorate_module(local USES base api agent hosts kube net node operator pki plan)
quorate_module(cli USES base api agent backup capture druid hosts kube local merge net node operator plan restore stores upkeep)

# gRPC calls src/control/small_buffers.cc in place of these two. The second is MemoryAllocator::MakeSlice.
set(make_slice _ZN17grpc_event_engine12experimental15MemoryAllocator9MakeSliceENS0_13MemoryRequestE)
set_source_files_properties(src/control/small_buffers.cc
                            PROPERTIES COMPILE_DEFINITIONS QUORATE_MAKE_SLICE="${make_slice}")
target_link_options(quorate_control INTERFACE
                    LINKER:--wrap=BIO_new_bio_pair,--wrap=${make_slice},--undefined=__wrap_BIO_new_bio_pair)

add_executable(quorate src/main.cc)
target_link_libraries(quorate PRIVATE quorate_cli)
target_compile_definitions(quorate_cli PRIVATE QUORATE_VERSION="${PROJECT_VERSION}")
if(QUORATE_STATIC)
  target_link_options(quorate PRIVATE -static)
endif()

if(NOT CMAKE_CROSSCOMPILING)
  enable_testing()
  add_subdirectory(tests)
endif()
