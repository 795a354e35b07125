pkg_check_modules(LZMA REQUIRED IMPORTED_TARGET liblzma)
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_path(IBERTY_INCLUDE_DIR demangle.h PATH_SUFFIXES libiberty REQUIRED)

cg_layer(cg_symbols cg_formats PkgConfig::LZMA ${IBERTY_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(cg_symbols SYSTEM PRIVATE ${IBERTY_INCLUDE_DIR})
