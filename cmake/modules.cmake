# quorate_module(NAME [USES module...] [LINKS library...]) makes the library quorate_NAME from src/NAME.
function(quorate_module name)
  cmake_parse_arguments(arg "" "" "USES;LINKS" ${ARGN})
  set(folder ${PROJECT_SOURCE_DIR}/src/${name})
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*.cc ${folder}/*.h)
  file(GLOB protos CONFIGURE_DEPENDS ${folder}/*.proto)
  quorate_check_includes(${name} "${arg_USES}" "${files}")

  add_library(quorate_${name} STATIC ${files})
  list(TRANSFORM arg_USES PREPEND quorate_)
  target_include_directories(quorate_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(quorate_${name} PUBLIC ${arg_USES} ${arg_LINKS})
  foreach(proto ${protos})
    quorate_compile_proto(${name} ${proto})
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
