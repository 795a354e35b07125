cg_layer(cg_output cg_hist)
