# Manual pages and completions, made from each program's table of options, and the Debian package.
function(cg_describe program layer)
  add_executable(describe_${program} describe.c)
  set_target_properties(describe_${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY .)
  target_compile_definitions(describe_${program} PRIVATE
    COMMAND=${program}_command DOC_DIR="${CMAKE_INSTALL_DOCDIR}")
  target_link_libraries(describe_${program} PRIVATE ${layer})
  set(made ${CMAKE_CURRENT_BINARY_DIR}/${program})
  add_custom_command(OUTPUT ${made}.1 ${made}.bash ${made}.zsh DEPENDS describe_${program}
    COMMAND describe_${program} man > ${made}.1
    COMMAND describe_${program} bash > ${made}.bash
    COMMAND describe_${program} zsh > ${made}.zsh)
  add_custom_target(${program}_manual ALL DEPENDS ${made}.1)
  install(FILES ${made}.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${made}.bash RENAME ${program}
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  # Debian's zsh searches the first under /usr, and every zsh the second under /usr/local.
  foreach(folder vendor-completions site-functions)
    install(FILES ${made}.zsh RENAME _${program} DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${folder})
  endforeach()
endfunction()

if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "Leaving out manual pages and completions: they need CMAKE_CROSSCOMPILING_EMULATOR")
else()
  cg_describe(cgrec cg_recorder)
  cg_describe(cganalyze cg_analyzer)
endif()
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The cgtrace maintainers")
set(CPACK_PACKAGE_DESCRIPTION
  "cgrec records samples, context switches and cgroups into one compressed file.
cganalyze turns that, or any perf.data, into on-CPU and off-CPU profiles,
flame graphs and per-cgroup accounts.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
