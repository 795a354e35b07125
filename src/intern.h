// Gives each distinct run of bytes a small number, counting from 0, and a zeroed payload. Any
// thread may add and read at any time; keys and payloads never move. Which key gets which number
// depends on timing, so output must never be ordered by it.
#pragma once

#include "src/base.h"

struct interner;

struct interner *interner_create(size_t payload_size);
void interner_destroy(struct interner *interner);

// `is_new`, which may be NULL, is true for exactly one of the calls with this key.
uint32_t intern(struct interner *interner, const void *key, size_t size, bool *is_new);
// The key is aligned to 8 bytes, and a NUL follows it.
struct span interned_key(const struct interner *interner, uint32_t id);
void *interned_payload(const struct interner *interner, uint32_t id);
// Every id below this may be read once all adding threads are done.
uint32_t interner_count(const struct interner *interner);

uint32_t intern_string(struct interner *interner, const char *text);
const char *interned_string(const struct interner *interner, uint32_t id);
