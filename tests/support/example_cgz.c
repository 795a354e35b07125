#include "tests/support/example_cgz.h"

#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "formats/cgz_split.h"
#include "formats/events.h"
#include "formats/facts.h"
#include "formats/little_endian.h"
#include "src/file.h"

void list_chunk(struct buffer *list, struct cgz_header header, struct span payload) {
    buffer_append(
        list, (uint8_t[]){(uint8_t)header.kind, (uint8_t)header.flags, (uint8_t)header.sequence},
        3);
    append_le32(list, header.ring);
    append_le64(list, header.first_time);
    append_le64(list, header.last_time);
    append_le32(list, (uint32_t)payload.size);
    buffer_append(list, payload.bytes, payload.size);
}

static size_t take_frames(struct cursor *payload, struct span frames[SPLIT_FRAMES]) {
    size_t count = 0;
    do {
        size_t size = cursor_u16(payload);
        frames[count++] = cursor_take(payload, min_u64(size, payload->left));
    } while (payload->left && count < SPLIT_FRAMES);
    return count;
}

void pack_chunks(struct span list, struct buffer *file) {
    AUTO_CLOSE int fd = memfd_create("cgz", MFD_CLOEXEC);
    struct cgz_writer writer = {.fd = fd};
    CLEANUP(cgz_packer_deinit) struct cgz_packer packer = {.level = 1};
    struct cgz_packed chunk = {};
    for (struct cursor cursor = cursor_over_little_endian(list); cursor.left;) {
        chunk.header.kind = cursor_u8(&cursor);
        chunk.header.flags = cursor_u8(&cursor);
        writer.chunks += cursor_u8(&cursor);
        chunk.header.ring = cursor_u32(&cursor);
        chunk.header.first_time = cursor_u64(&cursor);
        chunk.header.last_time = cursor_u64(&cursor);
        uint32_t size = cursor_u32(&cursor);
        struct cursor payload =
            cursor_over_little_endian(cursor_take(&cursor, min_u64(size, cursor.left)));
        struct span frames[SPLIT_FRAMES] = {{payload.next, payload.left}};
        bool is_split = cgz_kind_is_split(chunk.header.kind);
        chunk.header.size = is_split ? cursor_u16(&payload) : 0;
        size_t count = is_split ? take_frames(&payload, frames) : 1;
        if (cgz_pack(&packer, frames, count, &chunk) || cgz_write(&writer, &chunk))
            abort();
    }
    buffer_deinit(&chunk.bytes);
    file->size = 0;
    if (lseek(fd, 0, SEEK_SET) || !read_to_end(fd, SIZE_MAX, file))
        abort();
}

void unpack_chunks(struct span file, struct buffer *list) {
    struct cgz_header header;
    for (struct cursor cursor = cursor_over(file); cursor.left >= CGZ_HEADER_SIZE;) {
        if (!cgz_header_decode(cursor_take(&cursor, CGZ_HEADER_SIZE).bytes, &header))
            abort();
        struct span frame = cursor_take(&cursor, header.packed_size);
        AUTO_FREE uint8_t *payload = reallocate(nullptr, header.size, 1);
        if (ZSTD_decompress(payload, header.size, frame.bytes, frame.size) != header.size)
            abort();
        header.sequence = 0;
        list_chunk(list, header, (struct span){payload, header.size});
    }
}

static void list_emitted(struct buffer *list, uint16_t kind, uint32_t ring,
                         struct emitter *emitter) {
    list_chunk(list, (struct cgz_header){.kind = kind, .ring = ring}, buffer_span(&emitter->out));
    emitter->out.size = 0;
}

void emit_event_table(struct emitter *emitter, const struct example_form *form) {
    struct buffer *out = &emitter->out;
    append_le32(out, form->big_endian);
    append_le32(out, 2);
    for (uint64_t i = 0; i < 2; i++) {
        append_le32(out, 3); // Profiled, on whole CPUs.
        append_le32(out, 0);
        append_le32(out, 128);
        append_le32(out, 1);
        emit_attr(emitter, form, !i);
        append_le64(out, 11 * (i + 1));
        buffer_append_string(out, i ? "second" : "first");
        buffer_append_char(out, 0);
    }
}

void example_cgz(struct example_form form, struct buffer *list) {
    struct emitter emitter = {.big_endian = form.big_endian};
    emit_event_table(&emitter, &form);
    list_emitted(list, CGZ_EVENTS, CGZ_NO_RING, &emitter);
    emit_sideband(&emitter, &form);
    list_emitted(list, CGZ_SIDEBAND, 3, &emitter);
    buffer_append_string(&emitter.out, "first part, ");
    list_emitted(list, CGZ_BLOB, 1, &emitter);
    emit_other_records(&emitter);
    for (size_t i = 0; i < form.samples; i++) {
        emit_sample(&emitter, &form, i);
        list_emitted(list, CGZ_RECORDS, 3, &emitter);
        if (i % 2)
            list_chunk(list, (struct cgz_header){.kind = CGZ_FLUSH, .last_time = EXAMPLE_TIME(i)},
                       (struct span){});
    }
    buffer_append_string(&emitter.out, "second part");
    list_emitted(list, CGZ_BLOB, 1, &emitter);
    fact_encode(&(struct fact){FACT_PROPERTY, .property = {"hostname", "host"}}, &emitter.out);
    fact_encode(&(struct fact){FACT_FILE, 5, .file = {FILE_KALLSYMS, 1}}, &emitter.out);
    list_emitted(list, CGZ_FACTS, CGZ_NO_RING, &emitter);
    if (!form.killed)
        list_emitted(list, CGZ_END, CGZ_NO_RING, &emitter);
    buffer_deinit(&emitter.out);
}

void example_split_cgz(struct buffer *list) {
    struct example_form form = {};
    struct emitter emitter = {};
    emit_event_table(&emitter, &form);
    list_emitted(list, CGZ_EVENTS, CGZ_NO_RING, &emitter);
    CLEANUP(cgz_split_deinit) struct cgz_split split = {};
    for (size_t i = 0; i < SPLIT_EXAMPLE_SAMPLES; i++) {
        emit_sample(&emitter, &form, i);
        struct span record = buffer_span(&emitter.out);
        struct span chain = {memmem(record.bytes, record.size, &(uint64_t){PERF_CONTEXT_USER}, 8),
                             24};
        struct span copy = {memmem(record.bytes, record.size, "a stack", 7), 8};
        cgz_split_add(&split, &(struct record_parts){record, 4, chain, copy, 8 * (i / 2)});
        emitter.out.size = 0;
    }
    append_le16(&emitter.out, (uint16_t)cgz_split_size(&split));
    struct span frames[SPLIT_FRAMES];
    size_t count = cgz_split_finish(&split, frames);
    for (size_t i = 0; i < count; i++) {
        append_le16(&emitter.out, (uint16_t)frames[i].size);
        buffer_append(&emitter.out, frames[i].bytes, frames[i].size);
    }
    list_emitted(list, CGZ_SPLIT_RECORDS, 3, &emitter);
    list_emitted(list, CGZ_END, CGZ_NO_RING, &emitter);
    buffer_deinit(&emitter.out);
}
