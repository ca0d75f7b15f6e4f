# quorate_module(NAME [USES module...] [LINKS library...]) makes the library quorate_NAME from src/NAME.
function(quorate_module name)
  cmake_parse_arguments(arg "" "" "USES;LINKS" ${ARGN})
  set(folder ${PROJECT_SOURCE_DIR}/src/${name})
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*.cc ${folder}/*.h)
  file(GLOB protos CONFIGURE_DEPENDS ${folder}/*.proto)
  quorate_check_includes(${name} "${arg_USES}" "${files}")

  add_library(quorate_${name} STATIC ${files})
  quorate_compile_by_folder(quorate_${name})
  list(TRANSFORM arg_USES PREPEND quorate_)
  target_include_directories(quorate_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(quorate_${name} PUBLIC ${arg_USES} ${arg_LINKS})
  foreach(proto ${protos})
    quorate_compile_proto(${name} ${proto})
  endforeach()
endfunction()

# Compiles the files of each folder as one. Most of a file's time goes into the same headers and templates as its
# neighbours', so this takes a third as long. In return, a name in an unnamed namespace must be unique in its folder.
function(quorate_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
                        UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
  # GCC takes an included file for a header.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  get_target_property(files ${target} SOURCES)
  foreach(file ${files})
    cmake_path(GET file PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

function(quorate_check_includes name uses files)
  foreach(file ${files})
    file(STRINGS ${file} includes REGEX "^#include \"")
    foreach(include ${includes})
      string(REGEX REPLACE "^#include \"([^/\"]*).*" "\\1" module "${include}")
      if(NOT module STREQUAL name AND NOT module IN_LIST uses)
        message(FATAL_ERROR "${file}: ${name} may not depend on ${module}: ${include}")
      endif()
    endforeach()
  endforeach()
endfunction()

function(quorate_compile_proto name proto)
  set(generated ${PROJECT_BINARY_DIR}/generated)
  get_filename_component(stem ${proto} NAME_WE)
  set(sources ${generated}/${name}/${stem}.pb.cc ${generated}/${name}/${stem}.grpc.pb.cc)
  list(TRANSFORM sources REPLACE "cc$" "h" OUTPUT_VARIABLE headers)
  file(MAKE_DIRECTORY ${generated})
  add_custom_command(
    OUTPUT ${sources} ${headers}
    COMMAND ${PROTOC} -I ${PROJECT_SOURCE_DIR}/src --cpp_out ${generated} --grpc_out ${generated}
            --plugin=protoc-gen-grpc=${GRPC_PLUGIN} ${proto}
    DEPENDS ${proto})
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -w)
  target_sources(quorate_${name} PRIVATE ${sources})
  target_include_directories(quorate_${name} SYSTEM PUBLIC ${generated})
endfunction()
