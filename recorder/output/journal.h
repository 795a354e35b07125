// Gathers facts and made-up sideband from any thread, and passes them to the sink in chunks.
#pragma once

#include <pthread.h>

#include "formats/facts.h"
#include "formats/sideband.h"
#include "recorder/output/sink.h"

// The fields that every record of a recording has.
#define COMMON_FIELDS (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

struct journal {
    struct sink *sink;
    pthread_mutex_t lock;
    struct buffer facts;
    struct buffer sideband;
};

void journal_deinit(struct journal *journal);
void journal_fact(struct journal *journal, const struct fact *fact);
void journal_property(struct journal *journal, const char *key, const char *value);
void journal_sideband(struct journal *journal, const struct sideband *sideband);
// Stores `contents`, and then the file fact with the number of its blob filled in.
void journal_file(struct journal *journal, struct fact *file, struct span contents);
void journal_flush(struct journal *journal);
