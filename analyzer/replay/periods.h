// A span of time cut into the equal periods that -I asks for. The last may be shorter.
#pragma once

#include "src/error.h"

#define MAX_PERIODS 1000000

struct periods {
    struct time_span span;
    uint64_t length;
    size_t count; // At least 1.
};

// A length of 0 gives one period.
[[nodiscard]] struct error *periods_init(struct periods *periods, struct time_span span,
                                         uint64_t length);

// A time outside the span belongs to the nearest period.
static inline size_t period_of(const struct periods *periods, uint64_t time) {
    if (periods->count == 1 || time <= periods->span.from)
        return 0;
    return min_u64((time - periods->span.from) / periods->length, periods->count - 1);
}

static inline struct time_span period_span(const struct periods *periods, size_t period) {
    uint64_t from = periods->span.from + period * periods->length;
    return (struct time_span){from, period + 1 == periods->count ? periods->span.to
                                                                 : from + periods->length};
}

// The share of `amount`, spread evenly over `span`, that falls in a period from the one that holds
// the span's start to the one that holds its end. The shares add up to `amount` exactly.
static inline uint64_t period_share(const struct periods *periods, size_t period,
                                    struct time_span span, uint64_t amount) {
    struct time_span own = period_span(periods, period);
    uint64_t length = span.to - span.from;
    bool is_first = !period || own.from <= span.from;
    bool is_last = period + 1 == periods->count || own.to > span.to;
    return (is_last ? amount : prorate(amount, own.to - span.from, length)) -
           (is_first ? 0 : prorate(amount, own.from - span.from, length));
}
