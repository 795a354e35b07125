#include "analyzer/replay/periods.h"

struct error *periods_init(struct periods *periods, struct time_span span, uint64_t length) {
    uint64_t duration = max_u64(1, span.to - span.from);
    length = length ? length : duration;
    *periods = (struct periods){span, length, (duration - 1) / length + 1};
    if (periods->count <= MAX_PERIODS)
        return NULL;
    return error_create("-I would make %zu intervals, and the limit is %d; make them longer, or "
                        "narrow the trace with --time",
                        periods->count, MAX_PERIODS);
}

static uint64_t amount_before(struct time_span span, uint64_t amount, uint64_t time) {
    return prorate(amount, time - span.from, span.to - span.from);
}

uint64_t period_share(const struct periods *periods, size_t period, struct time_span span,
                      uint64_t amount) {
    struct time_span own = period_span(periods, period);
    uint64_t before =
        period == period_of(periods, span.from) ? 0 : amount_before(span, amount, own.from);
    return (period == period_of(periods, span.to) ? amount : amount_before(span, amount, own.to)) -
           before;
}
