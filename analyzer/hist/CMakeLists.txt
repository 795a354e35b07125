cg_layer(cg_hist cg_waits m)
