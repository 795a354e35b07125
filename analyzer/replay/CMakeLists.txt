cg_layer(cg_replay cg_symbols cg_unwind cg_source)
