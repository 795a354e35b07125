cg_layer(cg_states cg_replay)
