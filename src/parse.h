// Values as people type them. Spaces around a value do not matter. Errors are wrong calls.
#pragma once

#include "src/error.h"
#include "src/vector.h"

#define MAX_CPUS 65536

[[nodiscard]] struct error *parse_number(const char *text, uint64_t largest, uint64_t *number);
// A decimal such as 2.5, times `unit`, exactly, rounded up. `rest` is what follows it.
[[nodiscard]] bool parse_decimal(const char *text, uint64_t unit, uint64_t *number,
                                 const char **rest);
// 4096, 64K, 1.5 MB, 2GiB. Every unit is a power of 1024.
[[nodiscard]] struct error *parse_size(const char *text, uint64_t *bytes);
// 2.5, 250ms, 3 min. A bare number counts in `default_unit_ns`.
[[nodiscard]] struct error *parse_duration(const char *text, uint64_t default_unit_ns,
                                           uint64_t *ns);

// These append to their lists. Commas inside <> or () do not split: C++ names have them.
void split_list(const char *text, string_vector *items);
// Ids are separated by commas or by white space, as pidof and pgrep print them.
[[nodiscard]] struct error *parse_id_list(const char *text, u32_vector *ids);
// 0,2-3
[[nodiscard]] struct error *parse_cpu_list(const char *text, u32_vector *cpus);

bool has_prefix(const char *text, const char *prefix);
bool has_suffix(const char *text, const char *suffix);

// Finds `word` in a table whose rows begin with their name. The error names the nearest one.
#define parse_choice(what, word, table, index)                                                     \
    parse_choice_among(what, word, table, ARRAY_SIZE(table), sizeof((table)[0]), index)
[[nodiscard]] struct error *parse_choice_among(const char *what, const char *word, const void *rows,
                                               size_t count, size_t row_size, size_t *index);
// The name in such a table that `word` is most likely a misspelling of, or NULL.
const char *nearest_name(const char *word, const void *rows, size_t count, size_t row_size);
