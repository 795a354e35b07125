// The recorder's parsers of /proc and cgroup files. The first byte picks a reader. The rest is the
// files that it gets, whatever it asks for, each ended by a NUL. An empty one cannot be read, and
// byte 255 stands for a long name.
#include <fcntl.h>
#include <sys/stat.h>

#include "recorder/capture/kernel.h"
#include "recorder/capture/quotas.h"
#include "recorder/capture/tasks.h"
#include "tests/fuzz/fuzz.h"

#define LONG_NAME (40 * KIB)
#define LONGEST_FILE (128 * KIB)

static struct cursor files;

// The linker sends the calls of read_file_at here. The text has no spare room after its NUL.
// NOLINTBEGIN(bugprone-reserved-identifier)
bool __wrap_read_file_at(int directory, const char *path, size_t limit, struct buffer *contents);
bool __wrap_read_file_at(int directory, const char *path, size_t limit, struct buffer *contents) {
    (void)directory, (void)path, (void)limit;
    contents->size = 0;
    for (uint8_t byte; (byte = cursor_u8(&files));)
        buffer_repeat(contents, (char)byte,
                      byte == UINT8_MAX && contents->size < LONGEST_FILE ? LONG_NAME : 1);
    contents->capacity = contents->size + 1;
    contents->bytes = reallocate(contents->bytes, contents->capacity, 1);
    return contents->size;
}
// NOLINTEND(bugprone-reserved-identifier)

static void ignore_mapping(void *argument, const struct sideband *mapping) {
    (void)argument, (void)mapping;
}

// status, stat, stack, wchan, syscall and maps.
static void read_task(struct journal *journal) {
    struct target target = {TARGET_THREADS, .tids = {(uint32_t[]){1}, 1}};
    CLEANUP(tasks_deinit) struct tasks tasks = {journal, &target, true, ignore_mapping};
    tasks_scan(&tasks);
}

static void read_mounts(struct journal *journal) {
    CLEANUP(hierarchy_deinit) struct hierarchy hierarchy;
    hierarchy_init(&hierarchy, "cpu");
    journal_property(journal, "mount", hierarchy.mount);
}

// kallsyms and modules.
static void read_kernel(struct journal *journal) {
    CLEANUP(buffer_deinit) struct buffer text = {};
    __wrap_read_file_at(AT_FDCWD, "", 0, &text);
    AUTO_CLOSE int kallsyms = memory_file(buffer_span(&text));
    capture_kernel(journal, kallsyms, false);
}

// The quota, the lists of threads, a thread's cgroup and cpu.stat. The one cgroup that has a quota
// is not in the recorded hierarchy, so it is matched by its threads.
static void read_quotas(struct journal *journal, bool is_v1) {
    static const char *const folders[] = {"cpu", "cpu/limited", "recorded", "recorded/a"};
    for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
        mkdir(folders[i], 0700);
    struct hierarchy recorded = {(char[]){"recorded"}, (char[]){""}, is_v1};
    CLEANUP(quota_watch_deinit)
    struct quota_watch watch = {journal, &recorded, {string_copy("cpu"), string_copy(""), is_v1}};
    quota_watch_poll(&watch, true);
    quota_watch_poll(&watch, true);
    quota_watch_unmatched(&watch);
}

static void read_v1_quotas(struct journal *journal) {
    read_quotas(journal, true);
}

static void read_v2_quotas(struct journal *journal) {
    read_quotas(journal, false);
}

// No text may break the records that are made of it.
static void check_records(struct span bytes) {
    CLEANUP(event_table_deinit) struct event_table events = {};
    event_table_add(&events,
                    &(struct perf_event_attr){.sample_type = COMMON_FIELDS, .sample_id_all = 1}, "",
                    0);
    if (event_table_index(&events))
        abort();
    struct cursor records = cursor_over(bytes);
    struct sideband sideband;
    for (struct record record; record_next(&records, &record);)
        if (!sideband_decode(&events, &record, &sideband))
            abort();
    if (records.overrun)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static void (*const readers[])(struct journal *) = {read_task, read_mounts, read_kernel,
                                                        read_v1_quotas, read_v2_quotas};
    files = cursor_over((struct span){bytes, size});
    CLEANUP(journal_deinit) struct journal journal = {sink_create(-1, UINT64_MAX)};
    readers[cursor_u8(&files) % ARRAY_SIZE(readers)](&journal);
    check_records(buffer_span(&journal.sideband));
    sink_destroy(journal.sink);
    return 0;
}
