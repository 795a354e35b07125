// Percentages as exact integers. In floating point 100 x 0.07 is a little over 7, which would hide
// a branch of exactly 7% at a threshold of 7%.
#pragma once

#include "src/error.h"

#define ONE_PERCENT UINT64_C(1000000000)

struct threshold {
    uint64_t billionths; // Of one percent.
};

// "7", "0.5", "12.5%". More than nine decimals round up.
[[nodiscard]] struct error *threshold_parse(const char *text, struct threshold *threshold);

// Whether `part` of `whole` is at or above the threshold.
static inline bool threshold_admits(struct threshold threshold, uint64_t part, uint64_t whole) {
    return (__uint128_t)part * (100 * ONE_PERCENT) >= (__uint128_t)whole * threshold.billionths;
}
