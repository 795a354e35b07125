// A JIT binary is named after its process, as in "[JIT] tid 7". That is no use where processes or
// runs are compared, so there they all have one name.
#pragma once

#include "analyzer/replay/catalog.h"
#include "src/parse.h"

#define ANY_JIT_NAME "[JIT]"

static inline name_id dso_in_any_process(const struct catalog *catalog, name_id dso) {
    return has_prefix(catalog_name(catalog, dso), ANY_JIT_NAME " tid ")
               ? catalog_add_name(catalog, ANY_JIT_NAME)
               : dso;
}
