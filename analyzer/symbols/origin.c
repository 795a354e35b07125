#include "analyzer/symbols/origin.h"

#include <sys/utsname.h>

#include "src/clock.h"
#include "src/file.h"

static uint64_t end_of_recording(const struct trace *trace) {
    const struct fact *anchor = trace_fact(trace, FACT_WALL_CLOCK);
    const struct fact *stop = trace_fact(trace, FACT_STOP);
    if (anchor && stop)
        return anchor->wall_clock.epoch_ns + (stop->time - anchor->time);
    struct stat status;
    bool is_stored = trace->path && stat(trace->path, &status) == 0 && !S_ISFIFO(status.st_mode);
    return is_stored ? modification_time(&status) : clock_ns(CLOCK_REALTIME);
}

struct origin origin_of(const struct trace *trace) {
    struct utsname host;
    uname(&host);
    bool is_this_host = strcmp(trace_property(trace, "hostname"), host.nodename) == 0 &&
                        strcmp(trace_property(trace, "arch"), host.machine) == 0;
    return (struct origin){
        .is_this_host = is_this_host,
        .runs_this_release =
            is_this_host && strcmp(trace_property(trace, "kernel"), host.release) == 0,
        .ended = end_of_recording(trace),
        .booted = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME),
    };
}

bool origin_is_this_boot(const struct origin *origin) {
    return origin->runs_this_release && origin->ended >= origin->booted;
}
