# Lowest layer first: each folder uses only those above it in this list.
add_subdirectory(symbols)
add_subdirectory(source)
add_subdirectory(unwind)
add_subdirectory(replay)
add_subdirectory(hist)
add_subdirectory(annotate)
add_subdirectory(output)
add_subdirectory(views)

cg_layer(cg_analyzer cg_views)
add_executable(cganalyze main.c)
target_link_libraries(cganalyze PRIVATE cg_analyzer)
install(TARGETS cganalyze)
