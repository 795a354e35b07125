cg_layer(cg_base Threads::Threads)
