// An open recording of either format. Opening reads the events, the facts and the sideband, and
// lists the chunks that hold all other records; any thread can then read any chunk. Records come
// out in host byte order, and nothing above this header knows which format they came from.
#pragma once

#include "formats/chunk.h"
#include "formats/events.h"
#include "formats/facts.h"
#include "formats/running_kallsyms.h"
#include "src/arena.h"
#include "src/notes.h"
#include "src/workers.h"

typedef VECTOR(struct trace_chunk) chunk_vector;

struct trace {
    char *path;
    const char *format; // "cgz" or "perf.data", for people to read.
    uint64_t file_size;
    struct event_table events;
    VECTOR(struct fact) facts; // In the order of the file.
    // Sideband records, and LOST records of sideband rings, in the order of the file. A chunk may
    // hold copies of the former, to be skipped, but never of the latter.
    struct buffer sideband;
    chunk_vector chunks;       // Those of one ring are in the order they were written.
    chunk_vector blob_parts;   // By blob, then in order.
    enum sample_detail detail; // The most that any reader may ask for.
    bool times_known;
    bool swapped;            // Its files are in the other byte order.
    uint64_t complete_until; // No ring lacks its records before this time; UINT64_MAX if whole.

    struct notes *damage; // Why the trace could be read only in part; empty if it is whole.
    struct notes *notes;  // What else was skipped.
    _Atomic uint64_t *blob_bytes_read;
    struct running_kallsyms *running_kallsyms; // In case it turns out to be of this kernel.
    struct arena storage;                      // The strings of the facts.
    VECTOR(int) descriptors;
};

// `path` is a file, a directory, or "-" for standard input.
[[nodiscard]] struct error *trace_open(const char *path, enum sample_detail detail,
                                       const struct workers *workers, struct trace **trace);
void trace_destroy(struct trace *trace);

// "" if the trace does not have it.
const char *trace_property(const struct trace *trace, const char *key);
// The last one of its kind, or NULL.
const struct fact *trace_fact(const struct trace *trace, enum fact_kind kind);

// More bytes than any part of an analysis holds for a real trace of this size.
uint64_t trace_memory_allowance(const struct trace *trace);

// The result is valid until the reader's next use. A damaged chunk is noted, and reads as empty.
struct span trace_read_chunk(const struct trace *trace, const struct trace_chunk *chunk,
                             struct chunk_reader *reader);
// The same for a chunk of `trace->chunks`.
struct span trace_read_records(const struct trace *trace, size_t index,
                               struct chunk_reader *reader);
// Appends a blob that a file fact names. False if it is absent or damaged.
[[nodiscard]] bool trace_read_blob(const struct trace *trace, uint64_t blob,
                                   struct buffer *contents);
// Reads them all, so that any damage is noted.
void trace_check_blobs(const struct trace *trace);
// For whoever decodes a chunk and meets a record that makes no sense.
void trace_note_broken_record(const struct trace *trace);

// Gives every chunk its times, reading those that lack them.
void trace_find_times(struct trace *trace, const struct workers *workers);
