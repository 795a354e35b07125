// Writes the trace of a simulated host with 256 CPUs, 100,000 threads and 5,000 cgroups.
//   usage: make_host FILE GIGABYTES
// That is the size of its records, which may be a fraction. The file is about a fifth of it.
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
    if (argc != 3 || !parse_decimal(argv[2], TURNS_PER_GIGABYTE, &shape.turns, &rest) || *rest) {
        fputs("usage: make_host FILE GIGABYTES\n", stderr);
        return 2;
    }
    struct host_truth truth = write_host(argv[1], &shape);
    printf("%s: %" PRIu64 " ns, of which threads ran %" PRIu64 " ns and gave %" PRIu64 " samples\n",
           argv[1], truth.duration_ns, truth.running_ns, truth.samples);
    return 0;
}
