// A piece of a trace's file that can be read alone, and how one thread reads it.
#pragma once

#include "src/buffer.h"

// A run of whole records, or a part of a blob, in one of the trace's files.
struct trace_chunk {
    int fd;
    uint64_t offset;
    uint32_t size;        // Its contents are no larger.
    uint32_t packed_size; // Of the zstd frames that hold it; 0 if it is stored as it is.
    uint32_t ring;        // The CPU of records that name none, or NO_ID. For a blob, its number.
    uint32_t sideband_before; // How many words of a perf.data's sideband precede it.
    // No record in it lies outside these times. Both are 0 until trace_find_times, in a perf.data.
    uint64_t first_time;
    uint64_t last_time;
    uint32_t digest; // This and the next are from its header, in a .cgz.
    uint16_t kind;
    bool lossless; // trace_find_times has read it, and met no LOST record.
    bool missing;  // It stands in for records that the file lacks, and reads as a damaged one.
};

// How much of each sample will be looked at, from most to least. What is not may be missing, which
// spares reading, unpacking and copying it. A sample whose head does not tell its place keeps its
// chain.
enum sample_detail {
    WHOLE_SAMPLES,
    WITHOUT_COPIES, // Stack copies may be empty,
    WITHOUT_CHAINS, // and call chains too.
    SAMPLE_HEADS,   // A sample may be cut, as by take_sample_heads.
};

// One thread's space for reading chunks. All zeroes is ready for use.
struct chunk_reader {
    enum sample_detail detail;
    struct buffer contents;
    struct buffer packed;
    struct buffer parts;
    struct buffer joined;
    struct buffer board;
    struct ZSTD_DCtx_s *context;
};

void chunk_reader_deinit(struct chunk_reader *reader);
// Appends the chunk's contents to `out`, which is empty if they are records. Returns what went
// wrong, or NULL. If only call chains or stack copies are damaged, it gets the records without
// them.
const char *chunk_load(struct chunk_reader *reader, const struct trace_chunk *chunk,
                       struct buffer *out);
