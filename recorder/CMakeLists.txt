# Lowest layer first: each folder uses only those above it in this list.
add_subdirectory(output)
add_subdirectory(capture)
add_subdirectory(events)

cg_layer(cg_recorder cg_events)
add_executable(cgrec main.c)
target_link_libraries(cgrec PRIVATE cg_recorder)
if(CG_STATIC_RECORDER)
  target_link_options(cgrec PRIVATE -static)
endif()
install(TARGETS cgrec)
