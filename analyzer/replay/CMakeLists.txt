cg_layer(cg_replay cg_unwind)
