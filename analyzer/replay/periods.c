#include "analyzer/replay/periods.h"

struct error *periods_init(struct periods *periods, struct time_span span, uint64_t length) {
    uint64_t duration = max_u64(1, span.to - span.from);
    length = length ? length : duration;
    *periods = (struct periods){span, length, (duration - 1) / length + 1};
    if (periods->count <= MAX_PERIODS)
        return nullptr;
    return error_create("-I would make %zu intervals, and the limit is %d; make them longer, or "
                        "narrow the trace with --time",
                        periods->count, MAX_PERIODS);
}
