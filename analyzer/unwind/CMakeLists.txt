cg_layer(cg_unwind cg_source)
