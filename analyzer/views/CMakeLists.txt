cg_layer(cg_views cg_output)
