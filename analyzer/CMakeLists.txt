# Lowest layer first: each folder uses only those above it in this list.
add_subdirectory(symbols)
add_subdirectory(source)
add_subdirectory(unwind)
