#include "recorder/output/journal.h"

#define CHUNK_SIZE MIB

void journal_deinit(struct journal *journal) {
    buffer_deinit(&journal->facts);
    buffer_deinit(&journal->sideband);
}

static void pass_on(struct journal *journal, enum cgz_kind kind, struct buffer *gathered,
                    size_t at_least) {
    if (gathered->size < at_least)
        return;
    sink_put(journal->sink, (struct cgz_header){.kind = (uint16_t)kind, .ring = CGZ_NO_RING},
             buffer_span(gathered));
    gathered->size = 0;
}

void journal_fact(struct journal *journal, const struct fact *fact) {
    pthread_mutex_lock(&journal->lock);
    fact_encode(fact, &journal->facts);
    pass_on(journal, CGZ_FACTS, &journal->facts, CHUNK_SIZE);
    pthread_mutex_unlock(&journal->lock);
}

void journal_property(struct journal *journal, const char *key, const char *value) {
    journal_fact(journal, &(struct fact){FACT_PROPERTY, .property = {key, value}});
}

void journal_sideband(struct journal *journal, const struct sideband *sideband) {
    static const struct event writer = {.attr = {.sample_type = COMMON_FIELDS, .sample_id_all = 1}};
    pthread_mutex_lock(&journal->lock);
    sideband_encode(&writer, sideband, &journal->sideband);
    pass_on(journal, CGZ_SIDEBAND, &journal->sideband, CHUNK_SIZE);
    pthread_mutex_unlock(&journal->lock);
}

void journal_file(struct journal *journal, struct fact *file, struct span contents) {
    file->file.blob = sink_new_blob(journal->sink);
    sink_put_blob(journal->sink, (uint32_t)file->file.blob, contents);
    journal_fact(journal, file);
}

void journal_flush(struct journal *journal) {
    pthread_mutex_lock(&journal->lock);
    pass_on(journal, CGZ_SIDEBAND, &journal->sideband, 1);
    pass_on(journal, CGZ_FACTS, &journal->facts, 1);
    pthread_mutex_unlock(&journal->lock);
}
