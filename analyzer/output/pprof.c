#include "analyzer/output/pprof.h"

#include "analyzer/output/pprof_fields.h"
#include "analyzer/output/pprof_tables.h"
#include "analyzer/output/protobuf.h"

static void write_value_type(struct buffer *out, unsigned field, struct pprof_tables *tables,
                             const char *type, const char *unit) {
    CLEANUP(buffer_deinit) struct buffer message = {};
    protobuf_number(&message, VALUE_TYPE, pprof_string(tables, type));
    protobuf_number(&message, VALUE_UNIT, pprof_string(tables, unit));
    protobuf_move(out, field, &message);
}

static void write_header(struct buffer *out, struct pprof_tables *tables,
                         const struct pprof_header *header, struct amount total) {
    const char *unit = header->weight_is_time ? "nanoseconds" : "count";
    write_value_type(out, PROFILE_SAMPLE_TYPE, tables, "samples", "count");
    write_value_type(out, PROFILE_SAMPLE_TYPE, tables, header->type, unit);
    protobuf_number(out, PROFILE_DEFAULT_SAMPLE_TYPE, pprof_string(tables, header->type));
    write_value_type(out, PROFILE_PERIOD_TYPE, tables, header->type, unit);
    protobuf_number(out, PROFILE_PERIOD, total.samples ? total.weight / total.samples : 0);
    protobuf_number(out, PROFILE_TIME, header->start_epoch_ns);
    protobuf_number(out, PROFILE_DURATION, header->duration_ns);
}

static void encode_labels(struct buffer *out, struct pprof_tables *tables, const struct hist *hist,
                          const struct hist_entry *entry) {
    CLEANUP(buffer_deinit) struct buffer value = {};
    CLEANUP(buffer_deinit) struct buffer label = {};
    for (size_t i = 0; i < hist->options.keys.count; i++) {
        const struct sort_key *key = hist->options.keys.items[i];
        value.size = 0;
        sort_key_format(key, hist->catalog, entry->values[i], &value);
        if (!value.size)
            continue;
        protobuf_number(&label, LABEL_KEY, pprof_string(tables, key->name));
        if (key->kind == KEY_ID) {
            protobuf_number(&label, LABEL_NUMBER, (uint64_t)(int32_t)entry->values[i]);
            // pprof drops a 0 that has no unit. The key is the unit that it would assume.
            protobuf_number(&label, LABEL_UNIT, pprof_string(tables, key->name));
        } else {
            protobuf_number(&label, LABEL_TEXT, pprof_string(tables, buffer_string(&value)));
        }
        protobuf_move(out, SAMPLE_LABEL, &label);
    }
}

static void write_samples(struct gzip *gzip, struct pprof_tables *tables,
                          const chain_vector *chains, struct span labels) {
    CLEANUP(buffer_deinit) struct buffer sample = {};
    CLEANUP(buffer_deinit) struct buffer numbers = {};
    vector_for_each (chain, chains) {
        pprof_append_locations(tables, chain, &numbers);
        protobuf_move(&sample, SAMPLE_LOCATIONS, &numbers);
        append_varint(&numbers, chain->amount.samples);
        append_varint(&numbers, chain->amount.weight);
        protobuf_move(&sample, SAMPLE_VALUES, &numbers);
        buffer_append(&sample, labels.bytes, labels.size);
        protobuf_move(&gzip->plain, PROFILE_SAMPLE, &sample);
        gzip_spill(gzip);
    }
}

void write_pprof(struct output *output, const struct pprof_header *header,
                 const struct code_stacks *stacks) {
    struct pprof_tables *tables = pprof_tables_create(stacks);
    struct gzip gzip;
    gzip_begin(&gzip, output);
    write_header(&gzip.plain, tables, header, stacks->table->kept);
    CLEANUP(buffer_deinit) struct buffer labels = {};
    for (size_t i = 0; i < stacks->by_entry.count; i++) {
        labels.size = 0;
        encode_labels(&labels, tables, stacks->hist, &stacks->table->entries.items[i]);
        write_samples(&gzip, tables, &stacks->by_entry.items[i], buffer_span(&labels));
    }
    pprof_tables_write(tables, &gzip);
    gzip_end(&gzip);
    pprof_tables_destroy(tables);
}
