cg_layer(cg_accounts cg_waits)
