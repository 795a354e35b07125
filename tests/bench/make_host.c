// Writes the trace of a simulated host with 256 CPUs, 100,000 threads and 5,000 cgroups.
//   usage: make_host FILE GIGABYTES|small
// That is the size of its records, which may be a fraction. The file is about a fifth of it.
// A small host has 2 CPUs and a dozen threads.
#include <inttypes.h>
#include <stdio.h>

#include "src/parse.h"
#include "tests/support/host.h"

#define TURNS_PER_GIGABYTE 5600

int main(int argc, char **argv) {
    struct host_shape shape = {.cpus = 256,
                               .threads = 100000,
                               .cgroups = 5000,
                               .programs = {.count = 50, .functions = 5000, .stacks = 2000},
                               .turns_per_flush = NS_PER_SECOND / HOST_TURN_NS};
    const char *rest;
    if (argc == 3 && strcmp(argv[2], "small") == 0) {
        shape = (struct host_shape){2, 12, 10, {2, 20, 8}, .turns = 500, .turns_per_flush = 200};
    } else if (argc != 3 || !parse_decimal(argv[2], TURNS_PER_GIGABYTE, &shape.turns, &rest) ||
               *rest) {
        fputs("usage: make_host FILE GIGABYTES|small\n", stderr);
        return 2;
    }
    struct host_truth truth = write_host(argv[1], &shape);
    printf("%s: %" PRIu64 " ns, of which threads ran %" PRIu64 " ns and gave %" PRIu64 " samples\n",
           argv[1], truth.duration_ns, truth.running_ns, truth.samples);
    return 0;
}
