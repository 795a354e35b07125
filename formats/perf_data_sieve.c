#include "formats/perf_data_sieve.h"

#include "formats/sample.h"

#define ALL UINT64_MAX
#define LONGEST_HEADER 16 // Of a pipe, and of a record with a payload.

struct error *sieve_init(struct sieve *sieve, struct perf_data *file, enum sieve_place place) {
    bool cuts =
        place == AT_RECORDS ? perf_data_prepare_heads(file) : file->trace->detail == SAMPLE_HEADS;
    *sieve = (struct sieve){file, .place = place, .passing = cuts ? 0 : ALL};
    return spool_init(&sieve->spool, file->trace);
}

void sieve_deinit(struct sieve *sieve) {
    spool_deinit(&sieve->spool);
    buffer_deinit(&sieve->partial);
    buffer_deinit(&sieve->kept);
}

// In file mode nothing may move, since the header gives offsets.
static void enter_file(struct sieve *sieve, const uint8_t *header) {
    const uint64_t pipe_header[] = {PERF_DATA_MAGIC, PIPE_HEADER_SIZE};
    sieve->passing = memcmp(header, pipe_header, sizeof pipe_header) == 0 ? PIPE_HEADER_SIZE : ALL;
    sieve->place = AT_ATTRS;
}

// The first record is whole. This takes at least that, or else says how much to pass.
static struct error *sift_record(struct sieve *sieve, struct cursor *input,
                                 struct record_extent extent) {
    if (extent.type == TOOL_ATTR && sieve->place == AT_ATTRS)
        return perf_data_read_attr_record(sieve->file,
                                          cursor_over(cursor_take(input, extent.size)));
    if (extent.type == PERF_RECORD_SAMPLE && sieve->place == AT_ATTRS) {
        sieve->place = AT_RECORDS;
        sieve->passing = perf_data_prepare_heads(sieve->file) ? 0 : ALL;
    } else if (extent.type == TOOL_ATTR) {
        sieve->passing = ALL; // A late event's samples would be taken for another's.
    } else if (extent.type >= FIRST_USER_RECORD_TYPE || sieve->place == AT_ATTRS) {
        sieve->passing = extent.size;
    } else {
        take_sample_heads(&sieve->file->trace->events, input, &sieve->kept);
    }
    return nullptr;
}

// Stops before a record that is not all there.
static struct error *sift(struct sieve *sieve, struct cursor *input) {
    for (;;) {
        struct span passed = cursor_take(input, min_u64(sieve->passing, input->left));
        buffer_append(&sieve->kept, passed.bytes, passed.size);
        sieve->passing -= sieve->passing == ALL ? 0 : passed.size;
        if (input->left < LONGEST_HEADER)
            return nullptr;
        struct record_extent extent =
            measure_record((struct span){input->next, input->left}, false);
        if (sieve->place == AT_FILE_HEADER)
            enter_file(sieve, input->next);
        else if (!extent.size)
            sieve->passing = ALL;
        else if (extent.size > input->left && extent.size < MAX_RECORD_SIZE)
            return nullptr;
        else
            RETURN_IF_ERROR(sift_record(sieve, input, extent));
    }
}

// Completes the partial record from the input, and leaves that where the next one begins.
static struct error *sift_across(struct sieve *sieve, struct cursor *input) {
    struct buffer *partial = &sieve->partial;
    size_t borrowed = min_u64(input->left, MAX_RECORD_SIZE);
    buffer_append(partial, input->next, borrowed);
    struct cursor joined = cursor_over(buffer_span(partial));
    RETURN_IF_ERROR(sift(sieve, &joined));
    bool is_complete = joined.left <= borrowed;
    cursor_take(input, borrowed - (is_complete ? joined.left : 0));
    partial->size = is_complete ? 0 : joined.left;
    memmove(partial->bytes, joined.next, partial->size);
    return nullptr;
}

struct error *sieve_take(void *argument, struct span bytes) {
    struct sieve *sieve = argument;
    if (sieve->passing == ALL)
        return spool_append(&sieve->spool, bytes);
    struct cursor input = cursor_over(bytes);
    sieve->kept.size = 0;
    if (sieve->partial.size)
        RETURN_IF_ERROR(sift_across(sieve, &input));
    RETURN_IF_ERROR(sift(sieve, &input));
    buffer_append(&sieve->partial, input.next, input.left);
    return spool_append(&sieve->spool, buffer_span(&sieve->kept));
}

struct error *sieve_finish(struct sieve *sieve) {
    sieve->file->is_sieved = true;
    RETURN_IF_ERROR(spool_append(&sieve->spool, buffer_span(&sieve->partial)));
    return spool_flush(&sieve->spool);
}
