pkg_check_modules(TRACEEVENT REQUIRED IMPORTED_TARGET GLOBAL libtraceevent)
cg_layer(cg_states cg_replay PkgConfig::TRACEEVENT)
