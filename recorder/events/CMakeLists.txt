cg_layer(cg_events cg_capture)
