#include "formats/sideband.h"

#include <stdio.h>
#include <sys/mman.h>

#include "src/parse.h"

static void decode_file_identity(const struct record *record, struct cursor *fields,
                                 struct mapping_record *mapping) {
    if (!(record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)) {
        mapping->device_major = cursor_u32(fields);
        mapping->device_minor = cursor_u32(fields);
        mapping->inode = cursor_u64(fields);
        mapping->inode_generation = cursor_u64(fields);
        return;
    }
    uint8_t size = cursor_u8(fields);
    cursor_take(fields, 3);
    struct span bytes = cursor_take(fields, MAX_BUILD_ID_SIZE);
    mapping->build_id.size = (uint8_t)min_u64(size, bytes.size);
    memcpy(mapping->build_id.bytes, bytes.bytes, mapping->build_id.size);
}

static void decode_mapping(const struct record *record, struct cursor *fields,
                           struct mapping_record *mapping) {
    uint16_t cpumode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    // A guest's addresses are not the host's, and nothing here follows guests.
    bool in_guest =
        cpumode == PERF_RECORD_MISC_GUEST_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_USER;
    *mapping = (struct mapping_record){.executable = !in_guest &&
                                                     !(record->misc & PERF_RECORD_MISC_MMAP_DATA),
                                       .in_kernel = cpumode == PERF_RECORD_MISC_KERNEL};
    mapping->start = cursor_u64(fields);
    mapping->size = cursor_u64(fields);
    mapping->file_offset = cursor_u64(fields);
    if (record->type == PERF_RECORD_MMAP2) {
        decode_file_identity(record, fields, mapping);
        cursor_take(fields, 8); // Protection and flags.
    }
    mapping->path = cursor_string(fields);
}

static void decode_task(const struct record *record, struct cursor *fields,
                        struct sideband *sideband) {
    sideband->pid = cursor_u32(fields);
    sideband->task.parent_pid = cursor_u32(fields);
    sideband->tid = cursor_u32(fields);
    sideband->task.parent_tid = cursor_u32(fields);
    sideband->task.existed_before = record->misc & PERF_RECORD_MISC_FORK_EXEC;
    cursor_u64(fields); // The time, which only the trailer gives in a way that samples share.
}

bool sideband_decode(const struct event_table *events, const struct record *record,
                     struct sideband *sideband) {
    struct record_origin origin;
    struct cursor fields;
    if (!record_is_sideband(record->type) ||
        !record_split_trailer(events, record, &origin, &fields))
        return false;
    *sideband = (struct sideband){record->type, origin.time, origin.pid, origin.tid};
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        sideband->type = PERF_RECORD_MMAP;
        sideband->pid = cursor_u32(&fields);
        sideband->tid = cursor_u32(&fields);
        decode_mapping(record, &fields, &sideband->mapping);
        break;
    case PERF_RECORD_COMM:
        sideband->pid = cursor_u32(&fields);
        sideband->tid = cursor_u32(&fields);
        sideband->comm.name = cursor_string(&fields);
        sideband->comm.by_exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
        break;
    case PERF_RECORD_CGROUP:
        sideband->cgroup.id = cursor_u64(&fields);
        sideband->cgroup.path = cursor_string(&fields);
        break;
    case PERF_RECORD_KSYMBOL:
        sideband->ksymbol.address = cursor_u64(&fields);
        sideband->ksymbol.size = cursor_u32(&fields);
        cursor_u16(&fields); // Whether it is BPF or other generated code.
        sideband->ksymbol.removed = cursor_u16(&fields) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
        sideband->ksymbol.name = cursor_string(&fields);
        break;
    default:
        decode_task(record, &fields, sideband);
    }
    return !fields.overrun;
}

static void append_word(struct buffer *out, uint64_t word) {
    buffer_append(out, &word, sizeof word);
}

static void append_pair(struct buffer *out, uint32_t first, uint32_t second) {
    buffer_append(out, (uint32_t[]){first, second}, 8);
}

static void append_padded(struct buffer *out, const char *text) {
    size_t length = strnlen(text, 8 * KIB);
    buffer_append(out, text, length);
    buffer_repeat(out, 0, 8 - length % 8);
}

static uint16_t encode_mapping(const struct mapping_record *mapping, struct buffer *out) {
    append_word(out, mapping->start);
    append_word(out, mapping->size);
    append_word(out, mapping->file_offset);
    if (mapping->build_id.size) {
        buffer_append(out, (uint8_t[4]){mapping->build_id.size}, 4);
        buffer_append(out, mapping->build_id.bytes, MAX_BUILD_ID_SIZE);
    } else {
        append_pair(out, mapping->device_major, mapping->device_minor);
        append_word(out, mapping->inode);
        append_word(out, mapping->inode_generation);
    }
    append_pair(out, PROT_READ | (mapping->executable ? PROT_EXEC : 0), MAP_PRIVATE);
    append_padded(out, mapping->path);
    return (mapping->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER) |
           (mapping->executable ? 0 : PERF_RECORD_MISC_MMAP_DATA) |
           (mapping->build_id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0);
}

static void encode_trailer(const struct event *writer, const struct sideband *sideband,
                           struct buffer *out) {
    uint64_t has = writer->attr.sample_id_all ? writer->attr.sample_type : 0;
    uint64_t id = writer->ids.count ? writer->ids.items[0] : 0;
    if (has & PERF_SAMPLE_TID)
        append_pair(out, sideband->pid, sideband->tid);
    if (has & PERF_SAMPLE_TIME)
        append_word(out, sideband->time);
    if (has & PERF_SAMPLE_ID)
        append_word(out, id);
    if (has & PERF_SAMPLE_STREAM_ID)
        append_word(out, id);
    if (has & PERF_SAMPLE_CPU)
        append_pair(out, NO_ID, 0);
    if (has & PERF_SAMPLE_IDENTIFIER)
        append_word(out, id);
}

void sideband_encode(const struct event *writer, const struct sideband *sideband,
                     struct buffer *out) {
    struct perf_event_header header = {.type = sideband->type};
    size_t start = out->size;
    buffer_repeat(out, 0, sizeof header);
    switch (sideband->type) {
    case PERF_RECORD_MMAP:
        header.type = PERF_RECORD_MMAP2;
        append_pair(out, sideband->pid, sideband->tid);
        header.misc = encode_mapping(&sideband->mapping, out);
        break;
    case PERF_RECORD_KSYMBOL:
        buffer_append(out, &sideband->ksymbol.address, sizeof sideband->ksymbol.address);
        buffer_append(out, &sideband->ksymbol.size, sizeof sideband->ksymbol.size);
        buffer_append(out, (uint16_t[]){PERF_RECORD_KSYMBOL_TYPE_BPF, sideband->ksymbol.removed},
                      4);
        append_padded(out, sideband->ksymbol.name);
        break;
    case PERF_RECORD_COMM:
        header.misc = sideband->comm.by_exec ? PERF_RECORD_MISC_COMM_EXEC : 0;
        append_pair(out, sideband->pid, sideband->tid);
        append_padded(out, sideband->comm.name);
        break;
    case PERF_RECORD_CGROUP:
        append_word(out, sideband->cgroup.id);
        append_padded(out, sideband->cgroup.path);
        break;
    default:
        header.misc = sideband->task.existed_before ? PERF_RECORD_MISC_FORK_EXEC : 0;
        append_pair(out, sideband->pid, sideband->task.parent_pid);
        append_pair(out, sideband->tid, sideband->task.parent_tid);
        append_word(out, sideband->time);
    }
    encode_trailer(writer, sideband, out);
    header.size = (uint16_t)(out->size - start);
    memcpy(out->bytes + start, &header, sizeof header);
}

bool mapping_is_anonymous(const struct mapping_record *mapping) {
    static const char *const prefixes[] = {"//anon", "[anon",          "[heap]",   "[stack",
                                           "/SYSV",  "/anon_hugepage", "/dev/zero"};
    for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
        if (has_prefix(mapping->path, prefixes[i]))
            return true;
    return false;
}

bool mapping_is_memory_file(const struct mapping_record *mapping) {
    return has_prefix(mapping->path, "/memfd:");
}

bool mapping_is_jitdump(const struct mapping_record *mapping) {
    return has_prefix(basename(mapping->path), "jit-") && has_suffix(mapping->path, ".dump");
}

void build_id_to_text(const struct build_id *id, char *text) {
    *text = 0;
    for (size_t i = 0; i < id->size; i++)
        snprintf(text + 2 * i, 3, "%02x", id->bytes[i]);
}
