pkg_check_modules(DW REQUIRED IMPORTED_TARGET GLOBAL libdw)
cg_layer(cg_source cg_formats $<TARGET_NAME_IF_EXISTS:cg_symbols> PkgConfig::DW PkgConfig::ZSTD)
