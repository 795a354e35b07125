pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_subdirectory(workloads)
add_subdirectory(support)

# Each test_*.c is one program. All are linked against every layer that the build has.
file(GLOB test_sources CONFIGURE_DEPENDS unit/test_*.c e2e/test_*.c)
get_property(layers GLOBAL PROPERTY CG_LAYERS)
foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  get_filename_component(folder ${source} DIRECTORY)
  get_filename_component(kind ${folder} NAME)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE ${layers})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS ${kind} TIMEOUT 600)
endforeach()
