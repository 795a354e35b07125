# Each source here is a program with a known profile. They keep their frame pointers and calls.
# Tests also build them with other compilers, so they use nothing that is new in C23.
file(GLOB workload_sources CONFIGURE_DEPENDS *.c)
add_custom_target(workloads)
foreach(source ${workload_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  add_dependencies(workloads ${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
  target_compile_options(${name} PRIVATE
    -O1 -g -Wall -Wextra -fno-omit-frame-pointer -fno-optimize-sibling-calls)
  target_link_options(${name} PRIVATE LINKER:--build-id)
  target_link_libraries(${name} PRIVATE Threads::Threads)
endforeach()
