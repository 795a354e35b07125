#include "analyzer/symbols/jit_formats.h"

#include <ctype.h>

#include "src/map.h"

#define JITDUMP_MAGIC 0x4a695444
#define JITDUMP_HEADER_SIZE 40
#define JITDUMP_RECORD_HEADER_SIZE 16
#define JITDUMP_USES_CYCLE_COUNTER 1

enum {
    JITDUMP_LOAD = 0,
    JITDUMP_MOVE = 1
};

static void parse_map_line(char *line, uint64_t time, struct jit_code *code) {
    char *after_start;
    char *name;
    struct function function = {};
    function.offset = strtoull(line, &after_start, 16);
    function.size = strtoull(after_start, &name, 16);
    if (!function.size || !isblank((unsigned char)*name))
        return;
    function.name = name + strspn(name, " \t");
    jit_code_add(code, time, function);
}

size_t perf_map_parse(struct span text, uint64_t time, struct jit_code *code) {
    CLEANUP(buffer_deinit) struct buffer line = {};
    size_t used = 0;
    while (used < text.size) {
        const uint8_t *start = text.bytes + used;
        const uint8_t *end = memchr(start, '\n', text.size - used);
        if (!end)
            break;
        size_t length = (size_t)(end - start);
        used += length + 1;
        line.size = 0;
        buffer_append(&line, start, length - (length && end[-1] == '\r'));
        parse_map_line(buffer_string(&line), time, code);
    }
    return used;
}

// `loads` maps the runtime's number for a function to one more than ours.
static void parse_jitdump_record(uint32_t kind, uint64_t time, struct cursor body,
                                 struct map *loads, struct jit_code *code) {
    cursor_take(&body, 4 + 4 + 8); // The pid, the tid, and the address again.
    if (kind == JITDUMP_MOVE)
        cursor_u64(&body); // The old address.
    struct function function = {};
    function.offset = cursor_u64(&body);
    function.size = cursor_u64(&body);
    uint64_t number = cursor_u64(&body);
    function.name = kind == JITDUMP_LOAD ? cursor_string(&body) : nullptr;
    if (body.overrun)
        return;
    if (kind == JITDUMP_LOAD) {
        function.code = function.size <= body.left ? body.next : nullptr;
        jit_code_add(code, time, function);
        map_set(loads, number, jit_code_count(code));
    } else if (map_get(loads, number)) {
        jit_code_move(code, time, map_get(loads, number) - 1, function.offset);
    }
}

void jitdump_parse(struct span dump, bool monotonic, struct jit_code *code) {
    struct cursor file = cursor_over(dump);
    uint32_t magic = cursor_u32(&file);
    file.swapped = magic != JITDUMP_MAGIC;
    if (file.swapped && __builtin_bswap32(magic) != JITDUMP_MAGIC)
        return;
    cursor_u32(&file); // The version.
    uint32_t header_size = cursor_u32(&file);
    cursor_take(&file, 4 + 4 + 4 + 8); // The machine, padding, the pid and a time.
    bool timed = !(cursor_u64(&file) & JITDUMP_USES_CYCLE_COUNTER) && monotonic;
    cursor_take(&file, (uint64_t)header_size - JITDUMP_HEADER_SIZE);
    CLEANUP(map_deinit) struct map loads = {};
    while (file.left) {
        uint32_t kind = cursor_u32(&file);
        uint64_t size = cursor_u32(&file);
        uint64_t time = cursor_u64(&file);
        struct cursor body = cursor_over(cursor_take(&file, size - JITDUMP_RECORD_HEADER_SIZE));
        body.swapped = file.swapped;
        if (kind == JITDUMP_LOAD || kind == JITDUMP_MOVE)
            parse_jitdump_record(kind, timed ? time : 0, body, &loads, code);
    }
}
