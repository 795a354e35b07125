pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET GLOBAL zlib)
cg_layer(cg_output cg_annotate cg_accounts PkgConfig::ZLIB)
