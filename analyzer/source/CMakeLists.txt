pkg_check_modules(DW REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET libdeflate)
cg_layer(cg_source cg_symbols PkgConfig::DW PkgConfig::DEFLATE PkgConfig::ZSTD)
