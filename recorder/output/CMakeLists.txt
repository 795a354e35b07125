cg_layer(cg_sink cg_formats)
