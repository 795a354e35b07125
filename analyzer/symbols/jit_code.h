// Generated code, whose addresses are used again and again. An address belongs to the function
// that was last put there; before the first one's time, to that one, since a runtime may announce
// code late. Of functions with the same time, the one added last holds.
#pragma once

#include "analyzer/symbols/binaries.h"

struct jit_code;

struct jit_code *jit_code_create();
void jit_code_destroy(struct jit_code *code);

// Copies the name.
void jit_code_add(struct jit_code *code, uint64_t time, struct function function);
// Adds the function of the `index`th call of the above again, at another address.
void jit_code_move(struct jit_code *code, uint64_t time, size_t index, uint64_t address);
// How many functions were added or moved.
size_t jit_code_count(const struct jit_code *code);
// After this nothing is added, and any thread may look things up.
void jit_code_finish(struct jit_code *code);

bool jit_code_find(const struct jit_code *code, uint64_t address, uint64_t time,
                   struct function *function);
struct time_span jit_code_stable_span(const struct jit_code *code, uint64_t time);
