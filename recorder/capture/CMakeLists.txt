cg_layer(cg_capture cg_sink)
