# The flags of all our own code. Test workloads go without: they must be plain programs.
add_library(cg_flags INTERFACE)
target_include_directories(cg_flags INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(cg_flags INTERFACE
  _GNU_SOURCE _FILE_OFFSET_BITS=64 CG_VERSION="${PROJECT_VERSION}")
target_compile_options(cg_flags INTERFACE
  -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2 -Wno-format-nonliteral
  -Wstrict-prototypes -Wmissing-prototypes -Wundef -Wvla -Wwrite-strings
  -Wno-missing-field-initializers -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=
  # An initializer that names one member of a union must clear the rest too.
  $<$<C_COMPILER_ID:GNU>:-fzero-init-padding-bits=all>
  $<$<BOOL:${CG_WERROR}>:-Werror>)
# Not every compiler asks for one, and debug files are found by it.
target_link_options(cg_flags INTERFACE LINKER:--build-id)
if(CG_SANITIZE)
  target_compile_options(cg_flags INTERFACE
    -fsanitize=${CG_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(cg_flags INTERFACE -fsanitize=${CG_SANITIZE})
endif()

# Makes the current folder's sources, main.c aside, a library that uses the libraries named.
function(cg_layer name)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC cg_flags ${ARGN})
  set_property(GLOBAL APPEND PROPERTY CG_LAYERS ${name})
endfunction()
