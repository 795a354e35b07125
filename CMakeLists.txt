cmake_minimum_required(VERSION 4.4)
project(cgtrace VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Linux profiler: what ran, what waited, and which container caused it")

if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 16 OR
   CMAKE_C_COMPILER_ID STREQUAL Clang AND CMAKE_C_COMPILER_VERSION VERSION_LESS 22)
  message(FATAL_ERROR "cgtrace needs GCC 16 or Clang 22, and ${CMAKE_C_COMPILER} is version "
                      "${CMAKE_C_COMPILER_VERSION}. Name another with -DCMAKE_C_COMPILER=")
endif()

option(CG_WERROR "Treat warnings as errors" OFF)
option(CG_TESTS "Build the tests, which need cmocka" OFF)
option(CG_FUZZ "Build the fuzzers, which need Clang and CG_SANITIZE=fuzzer-no-link" OFF)
option(CG_STATIC_RECORDER "Link cgrec statically, to be copied to a server" OFF)
set(CG_SANITIZE "" CACHE STRING "A value for -fsanitize=, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(GNUInstallDirs)
include(cmake/layer.cmake)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(ELF REQUIRED IMPORTED_TARGET libelf)

add_subdirectory(src)
add_subdirectory(formats)
add_subdirectory(recorder)
add_subdirectory(analyzer)
add_subdirectory(packaging)

if(CG_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
