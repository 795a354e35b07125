# Linked by name and not by path, so that a static cgrec gets the archives.
cg_layer(cg_formats cg_base ${ZSTD_LDFLAGS} ${ELF_LDFLAGS}
  "$<$<BOOL:${CG_STATIC_RECORDER}>:${ELF_STATIC_LDFLAGS}>")
target_include_directories(cg_formats SYSTEM PUBLIC ${ZSTD_INCLUDE_DIRS} ${ELF_INCLUDE_DIRS})
