cg_layer(cg_formats cg_base PkgConfig::ZSTD PkgConfig::ELF)
