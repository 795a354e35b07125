pkg_check_modules(DW REQUIRED IMPORTED_TARGET libdw)
cg_layer(cg_source cg_symbols PkgConfig::DW PkgConfig::ZSTD)
