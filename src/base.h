// The few definitions that every file uses.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
// Calls `function` with the variable's address when the variable leaves its scope.
#define CLEANUP(function) __attribute__((cleanup(function)))
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

// Bytes that someone else owns.
struct span {
    const uint8_t *bytes;
    size_t size;
};

// The times from `from` up to, and without, `to`.
struct time_span {
    uint64_t from;
    uint64_t to;
};

#define ALL_TIME ((struct time_span){0, UINT64_MAX})

static inline uint64_t min_u64(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static inline int compare_u64(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

// 0 where it did not grow.
static inline uint64_t growth(uint64_t before, uint64_t after) {
    return after > before ? after - before : 0;
}

// The share `part` / `whole` of an amount, rounded down.
static inline uint64_t prorate(uint64_t amount, uint64_t part, uint64_t whole) {
    return (uint64_t)((__uint128_t)amount * part / whole);
}

static inline bool time_span_holds(struct time_span span, uint64_t time) {
    return time >= span.from && time < span.to;
}

// Empty, with `to` equal to `from`, where the two do not meet.
static inline struct time_span time_span_overlap(struct time_span a, struct time_span b) {
    uint64_t from = max_u64(a.from, b.from);
    return (struct time_span){from, max_u64(from, min_u64(a.to, b.to))};
}

#define CACHE_LINE_SIZE 64

// Any address will do, even NULL.
static inline void prefetch_bytes(const void *bytes, size_t size) {
    for (size_t offset = 0; offset < size + CACHE_LINE_SIZE - 1; offset += CACHE_LINE_SIZE)
        __builtin_prefetch(
            (const void *)((uintptr_t)bytes + offset)); // NOLINT(performance-no-int-to-ptr)
}
