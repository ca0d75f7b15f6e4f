option(QUORATE_FUZZ "Make the fuzzers, which needs clang; tools/lint/fuzz sets this" OFF)
file(GLOB targets CONFIGURE_DEPENDS *_fuzz.cc)

if(NOT QUORATE_FUZZ)
  # Never built: it is here so that clang-tidy knows these files.
  add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL entry.cc ${targets})
  target_include_directories(fuzz_targets PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
  return()
endif()

# g++ is the judge of warnings.
add_compile_options(-w -O1 -gline-tables-only -UNDEBUG -fsanitize=fuzzer-no-link,address,undefined
                    -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined)

# Whole modules would bring in gRPC and the stores, and take many times as long to compile.
set(parsers
    api/values
    backup/format/block_cipher backup/format/catalog backup/format/delta backup/format/envelope
    backup/format/heartbeat backup/format/retention
    backup/druid/decompress backup/druid/delta backup/druid/layout
    backup/merge/bolt_reader backup/merge/bolt_writer backup/merge/file backup/merge/index backup/merge/merge
    backup/merge/rows backup/merge/sha256 backup/merge/snapshot
    lib/base/base64 lib/base/code lib/base/cron lib/base/files lib/base/format lib/base/json lib/base/time
    lib/kube/api_error lib/kube/watch_event lib/kube/yaml
    lib/net/deadline lib/net/line_reader lib/net/url lib/net/wire
    lib/pki/digest)
list(TRANSFORM parsers REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/\\1.cc")
add_library(fuzzed STATIC entry.cc ${parsers})
target_include_directories(fuzzed PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fuzzed PUBLIC fmt_headers abseil Boost::json Boost::url OpenSSL::Crypto yaml_cpp -l:libzstd.a -l:libz.a)

foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE fuzzed)
endforeach()
