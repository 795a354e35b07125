// Copies the symbol tables of mapped programs and libraries into the trace, each once. The caller
// only gets hold of the file; a thread of its own does the slow part.
#pragma once

#include "recorder/capture/budget.h"
#include "recorder/output/journal.h"
#include "src/notes.h"

struct programs;

struct programs *programs_create(struct journal *journal, struct budget *budget,
                                 bool keeps_unwind_tables);
void programs_destroy(struct programs *programs);

[[nodiscard]] struct error *programs_start(struct programs *programs);
// `record` is an MMAP, and `parents` maps a pid to its parent's.
void programs_add(struct programs *programs, const struct sideband *record,
                  const struct map *parents);
// Waits for the copies. False if a file system hangs: the thread then lives on, and `programs` must
// not be used again, nor destroyed.
bool programs_finish(struct programs *programs);
void programs_note_misses(const struct programs *programs, struct notes *notes);
