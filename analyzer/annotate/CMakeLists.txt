pkg_check_modules(CAPSTONE REQUIRED IMPORTED_TARGET GLOBAL capstone)
cg_layer(cg_annotate cg_hist PkgConfig::CAPSTONE)
