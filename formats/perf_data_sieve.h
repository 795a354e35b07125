// Spools a perf.data that comes as a stream, in pieces of any size. Where only the heads of samples
// are wanted, their tails go no further. From the first byte that makes no sense on, all is kept.
#pragma once

#include "formats/perf_data.h"
#include "formats/spool.h"

enum sieve_place {
    AT_FILE_HEADER,
    AT_ATTRS, // The sieve itself reads the attr records that begin a pipe.
    AT_RECORDS,
};

struct sieve {
    struct perf_data *file;
    struct spool spool;
    enum sieve_place place;
    uint64_t passing;      // How many of the next bytes are kept unseen.
    struct buffer partial; // The start of a record whose end is still to come.
    struct buffer kept;
};

[[nodiscard]] struct error *sieve_init(struct sieve *sieve, struct perf_data *file,
                                       enum sieve_place place);
void sieve_deinit(struct sieve *sieve);
[[nodiscard]] struct error *sieve_take(void *argument, struct span bytes);
// After this the spool can be read.
[[nodiscard]] struct error *sieve_finish(struct sieve *sieve);
