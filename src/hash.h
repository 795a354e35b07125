#pragma once

#include "src/base.h"

uint64_t hash_bytes(const void *bytes, size_t size);

// Spreads a number over all bits of the result.
static inline uint64_t hash_u64(uint64_t number) {
    __uint128_t product = (__uint128_t)number * UINT64_C(0x9e3779b97f4a7c15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}
