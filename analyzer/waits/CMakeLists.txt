cg_layer(cg_waits cg_states)
