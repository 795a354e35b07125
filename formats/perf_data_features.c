// The optional sections of a perf.data that tell of the host, the recorder and the events.
#include <inttypes.h>

#include "formats/perf_data.h"
#include "formats/sideband.h"
#include "src/parse.h"

#define BUILD_ID_HAS_SIZE (1 << 15)

// A size, then that many bytes: the text and its padding.
static struct span take_text(struct cursor *section) {
    struct span text = cursor_take(section, cursor_u32(section));
    if (text.size)
        text.size = strnlen((const char *)text.bytes, text.size);
    return text;
}

static void read_property(struct perf_data *file, struct cursor *section, const char *key,
                          const char *prefix) {
    struct span text = take_text(section);
    if (!text.size)
        return;
    AUTO_FREE char *value = string_format("%s%.*s", prefix, (int)text.size, text.bytes);
    perf_data_set_property(file, key, value);
}

static void read_hostname(struct perf_data *file, struct cursor *section) {
    read_property(file, section, "hostname", "");
}

static void read_release(struct perf_data *file, struct cursor *section) {
    read_property(file, section, "kernel", "");
}

static void read_version(struct perf_data *file, struct cursor *section) {
    read_property(file, section, "recorder", "perf ");
}

static void read_arch(struct perf_data *file, struct cursor *section) {
    read_property(file, section, "arch", "");
}

static void read_cpu_model(struct perf_data *file, struct cursor *section) {
    read_property(file, section, "cpu_model", "");
}

// A CPU map record, where there is one, comes later and knows better.
static void read_cpu_count(struct perf_data *file, struct cursor *section) {
    uint32_t one = cursor_u32(section); // Releases differ on whether online or present is first.
    uint64_t online = min_u64(one, cursor_u32(section));
    AUTO_FREE char *list = string_format(online > 1 ? "0-%" PRIu64 : "0", online - 1);
    if (online && online <= MAX_CPUS) {
        perf_data_set_property(file, "cpus", list);
        perf_data_set_property(file, "online_cpus", list);
    }
}

// Also finds a letter among flags that take no value, as in -ag.
static bool is_option(const char *word, char letter, const char *long_name) {
    if (word[0] != '-' || word[1] == '-')
        return has_prefix(word, long_name);
    size_t flags = strspn(word + 1, "abdgiNPqRsTvW");
    return memchr(word + 1, letter, flags + 1);
}

static void read_command(struct perf_data *file, struct cursor *section) {
    CLEANUP(buffer_deinit) struct buffer line = {};
    bool in_options = true;
    for (uint32_t words = cursor_u32(section); words && !section->overrun; words--) {
        struct span text = take_text(section);
        if (line.size)
            buffer_append_char(&line, ' ');
        size_t start = line.size;
        buffer_append(&line, text.bytes, text.size);
        const char *word = buffer_string(&line) + start;
        in_options &= strcmp(word, "--") != 0;
        file->all_cpus |= in_options && is_option(word, 'a', "--all-cpus");
        file->in_cgroups |= in_options && is_option(word, 'G', "--cgroup");
    }
    perf_data_set_property(file, "command", buffer_string(&line));
}

// They are listed in the order of the attrs.
static void read_event_names(struct perf_data *file, struct cursor *section) {
    const struct event_table *events = &file->trace->events;
    uint32_t count = cursor_u32(section);
    uint32_t attr_size = cursor_u32(section);
    for (uint32_t i = 0; i < count && i < events->list.count; i++) {
        cursor_take(section, attr_size);
        uint32_t ids = cursor_u32(section);
        perf_data_name_event(&events->list.items[i], take_text(section));
        cursor_take_array(section, ids, 8);
    }
}

static void read_groups(struct perf_data *file, struct cursor *section) {
    const struct event_table *events = &file->trace->events;
    uint64_t groups = min_u64(cursor_u32(section), events->list.count);
    for (; groups && !section->overrun; groups--) {
        take_text(section);
        uint32_t leader = cursor_u32(section);
        uint64_t end = (uint64_t)leader + cursor_u32(section);
        section->overrun |= end > events->list.count;
        for (uint32_t i = leader; i < end && !section->overrun; i++)
            events->list.items[i].leader = leader;
    }
}

static void read_directory(struct perf_data *file, struct cursor *section) {
    file->is_directory = cursor_u64(section) > 0; // Version 0 keeps all records in this file.
}

static void read_wall_clock(struct perf_data *file, struct cursor *section) {
    uint32_t version = cursor_u32(section);
    cursor_u32(section); // Which clock the events use.
    struct fact fact = {FACT_WALL_CLOCK, .wall_clock = {cursor_u64(section)}};
    fact.time = cursor_u64(section);
    if (version == 1 && !section->overrun)
        vector_push(&file->trace->facts, fact);
}

void perf_data_read_build_id(struct perf_data *file, struct cursor *entries) {
    cursor_u32(entries);
    uint16_t misc = cursor_u16(entries);
    struct span body = cursor_take(entries, (uint64_t)cursor_u16(entries) - RECORD_HEADER_SIZE);
    struct cursor entry = cursor_over(body);
    cursor_u32(&entry); // Which guest it is in.
    struct span stored = cursor_take(&entry, MAX_BUILD_ID_SIZE + 4);
    const char *path = cursor_string(&entry);
    entries->overrun |= entry.overrun;
    uint16_t cpumode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (entry.overrun || cpumode == PERF_RECORD_MISC_GUEST_KERNEL ||
        cpumode == PERF_RECORD_MISC_GUEST_USER)
        return;
    struct build_id id = {.size = MAX_BUILD_ID_SIZE};
    memcpy(id.bytes, stored.bytes, MAX_BUILD_ID_SIZE);
    if (misc & BUILD_ID_HAS_SIZE)
        id.size = (uint8_t)min_u64(stored.bytes[MAX_BUILD_ID_SIZE], MAX_BUILD_ID_SIZE);
    else // A shorter id was padded with zeroes.
        while (id.size && !*(const packed_u32 *)(id.bytes + id.size - 4))
            id.size -= 4;
    char *text = arena_allocate(&file->trace->storage, BUILD_ID_TEXT_SIZE);
    build_id_to_text(&id, text);
    path = arena_format(&file->trace->storage, "%s", path);
    if (id.size)
        vector_push(&file->trace->facts,
                    (struct fact){FACT_FILE, .file = {FILE_ELF, .path = path, .build_id = text}});
}

static void read_build_ids(struct perf_data *file, struct cursor *section) {
    while (section->left && !section->overrun)
        perf_data_read_build_id(file, section);
}

typedef void feature_reader(struct perf_data *file, struct cursor *section);

static feature_reader *const readers[] = {
    [1] = perf_data_read_tracing, [2] = read_build_ids,
    [3] = read_hostname,          [4] = read_release,
    [5] = read_version,           [6] = read_arch,
    [7] = read_cpu_count,         [8] = read_cpu_model,
    [11] = read_command,          [12] = read_event_names,
    [17] = read_groups,           [24] = read_directory,
    [29] = read_wall_clock,       [129] = simpleperf_read_meta_info,
};

bool perf_data_wants_feature(uint64_t feature) {
    return feature < ARRAY_SIZE(readers) && readers[feature];
}

void perf_data_read_feature(struct perf_data *file, uint64_t feature, struct cursor *section) {
    if (perf_data_wants_feature(feature))
        readers[feature](file, section);
}
