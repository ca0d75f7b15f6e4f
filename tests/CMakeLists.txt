find_package(GTest REQUIRED)

# The simulator is the one test that is worth optimising.
file(GLOB model CONFIGURE_DEPENDS sim/*.cc)
list(FILTER model EXCLUDE REGEX "/main\\.cc$")
add_library(simulator STATIC ${model})
quorate_compile_by_folder(simulator)
target_include_directories(simulator PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(simulator PUBLIC quorate_loop)
target_compile_options(simulator PRIVATE $<$<CONFIG:MinSizeRel>:-O1>)
add_executable(simulate sim/main.cc)
target_link_libraries(simulate PRIVATE simulator)
# A history is mostly small allocations, and takes a third less time with this.
find_library(MIMALLOC mimalloc)
if(MIMALLOC AND NOT QUORATE_SANITIZERS)
  target_link_libraries(simulate PRIVATE ${MIMALLOC})
endif()
add_test(NAME simulate COMMAND simulate --histories 10000)
set_tests_properties(simulate PROPERTIES LABELS sim)

# The helper of bench/backup.py, which must not be what limits the load.
add_executable(backup_workload EXCLUDE_FROM_ALL bench/backup_workload.cc)
target_include_directories(backup_workload PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(backup_workload PRIVATE quorate_etcd quorate_restore)

# The helper of bench/fleet.py.
file(GLOB stand_in CONFIGURE_DEPENDS fleet/*.cc)
add_executable(fleet_stand_in EXCLUDE_FROM_ALL ${stand_in})
target_link_libraries(fleet_stand_in PRIVATE simulator quorate_protocol quorate_hosts)

add_subdirectory(fuzz)

# Other tests gain nothing from optimisation but compile time.
add_compile_options(-O0)

# The long ones mostly wait, so they run in parts, side by side and before the rest.
set(shards_of_integration_agent 6)
set(shards_of_integration_restore 3)
set(shards_of_integration_maintenance 2)
set(shards_of_integration_capture 2)
set(shards_of_integration_plan 2)
set(shards_of_unit_plan 3)
function(add_shards executable label)
  if(NOT shards_of_${executable})
    add_test(NAME ${executable} COMMAND ${executable} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${executable} PROPERTIES LABELS ${label})
    return()
  endif()
  math(EXPR last "${shards_of_${executable}} - 1")
  foreach(index RANGE ${last})
    add_test(NAME ${executable}_${index} COMMAND ${executable} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${executable}_${index} PROPERTIES LABELS ${label} COST 100
                         ENVIRONMENT "GTEST_TOTAL_SHARDS=${shards_of_${executable}};GTEST_SHARD_INDEX=${index}")
  endforeach()
endfunction()

# One executable for each folder, such as unit_plan from unit/plan, linked with the module of that name.
foreach(kind unit integration)
  add_custom_target(${kind}_tests)
  file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/${kind} ${kind}/*)
  foreach(module ${folders})
    file(GLOB sources CONFIGURE_DEPENDS ${kind}/${module}/*.cc)
    if(NOT sources)
      continue()
    endif()
    add_executable(${kind}_${module} ${sources})
    quorate_compile_by_folder(${kind}_${module})
    add_dependencies(${kind}_tests ${kind}_${module})
    target_include_directories(${kind}_${module} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(${kind}_${module} PRIVATE quorate_${module} quorate_pki GTest::gmock GTest::gtest_main)
    add_shards(${kind}_${module} ${kind})
  endforeach()
endforeach()

target_link_libraries(integration_restore PRIVATE quorate_capture)
target_link_libraries(integration_capture PRIVATE quorate_restore)

target_link_libraries(unit_plan PRIVATE simulator)
target_link_libraries(integration_plan PRIVATE simulator quorate_agent quorate_maintenance)
target_compile_definitions(integration_agent PRIVATE QUORATE_EXECUTABLE="$<TARGET_FILE:quorate>")
add_dependencies(integration_agent quorate)
target_compile_definitions(integration_cli PRIVATE QUORATE_EXECUTABLE="$<TARGET_FILE:quorate>")
add_dependencies(integration_cli quorate)
