// The trace's file facts, indexed by each thing that a binary can be known by. Any thread may ask.
#pragma once

#include "formats/sideband.h"
#include "formats/trace.h"

// In the order of the trace.
typedef VECTOR(const struct fact *) fact_list;

struct file_facts;

struct file_facts *file_facts_create(const struct trace *trace);
void file_facts_destroy(struct file_facts *facts);

// ELF files that the trace holds.
const fact_list *file_facts_by_build_id(struct file_facts *facts, const char *build_id);
// ELF files with the mapping's device, inode, generation and path.
const fact_list *file_facts_by_inode(struct file_facts *facts,
                                     const struct mapping_record *mapping);
// ELF files of which only the path and the build id are known, as in a perf.data.
const fact_list *file_facts_by_path(struct file_facts *facts, const char *path);
// Kallsyms, for which `pid` is 0, or the parts of a JIT file.
const fact_list *file_facts_by_role(struct file_facts *facts, enum file_role role, uint32_t pid);

// "" if it has none, or one that is not hexadecimal: build ids become parts of paths.
const char *fact_build_id(const struct fact *fact);
// Old versions of perf pad short ids with zeroes.
bool build_ids_match(const char *a, const char *b);
