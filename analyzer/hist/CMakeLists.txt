cg_layer(cg_hist cg_states m)
