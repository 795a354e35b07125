# Each fuzz_NAME.c is one libFuzzer program, linked against every layer. It starts from the files
# that write_seeds.c puts in seeds/fuzz_NAME, if any.
get_property(layers GLOBAL PROPERTY CG_LAYERS)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(write_seeds write_seeds.c)
target_link_libraries(write_seeds PRIVATE ${layers})
add_test(NAME write_seeds COMMAND write_seeds)
set_tests_properties(write_seeds PROPERTIES FIXTURES_SETUP seeds)
add_custom_target(fuzzers DEPENDS write_seeds)

file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${fuzz_sources})
  get_filename_component(name ${source} NAME_WE)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/seeds/${name})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${layers} -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name})
  add_test(NAME ${name} COMMAND ${name} -seed=1 -runs=3000 -timeout=60 -close_fd_mask=3
                                 seeds/${name})
  set_tests_properties(${name} PROPERTIES LABELS fuzz FIXTURES_REQUIRED seeds TIMEOUT 600)
endforeach()
target_link_options(fuzz_proc PRIVATE LINKER:--wrap=read_file_at)
