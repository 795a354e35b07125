cg_layer(cg_hist cg_replay m)
