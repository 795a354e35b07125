// Fetches debug files from the servers in DEBUGINFOD_URLS, one at a time.
#pragma once

#include "src/error.h"

struct debuginfod;

[[nodiscard]] struct error *debuginfod_create(struct debuginfod **result);
void debuginfod_destroy(struct debuginfod *servers);

// The path of the file in the client's cache, for the caller to free, or NULL. Reports on standard
// error while it takes long. Once the servers have stalled, they are not asked again.
char *debuginfod_fetch(struct debuginfod *servers, const char *build_id, const char *name);
