pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET GLOBAL zlib)
cg_layer(cg_output cg_annotate cg_accounts PkgConfig::ZLIB)

# The scripts share one scope, in this order.
set(page_scripts text.js stacks.js branches.js palette.js flame_graph.js tables.js accounts.js
  address.js app.js)
list(TRANSFORM page_scripts PREPEND page/)
set(page_text ${CMAKE_CURRENT_BINARY_DIR}/page_text.c)
add_custom_command(OUTPUT ${page_text} VERBATIM
  COMMAND ${CMAKE_COMMAND} "-DSCRIPTS=${page_scripts}" -DOUTPUT=${page_text} -P page/embed.cmake
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS page/embed.cmake page/page.html page/page.css ${page_scripts})
target_sources(cg_output PRIVATE ${page_text})
