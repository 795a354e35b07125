#include "recorder/capture/kernel.h"

#include <sys/uio.h>
#include <unistd.h>

#include "formats/elf_image.h"
#include "recorder/capture/proc.h"

#define PART_SIZE (512 * KIB)
#define LARGEST_VDSO (32 * KIB)

static void add_mapping(struct journal *journal, struct mapping_record mapping) {
    mapping.executable = mapping.in_kernel = true;
    journal_sideband(journal,
                     &(struct sideband){PERF_RECORD_MMAP, .pid = NO_ID, .mapping = mapping});
}

// NAME SIZE USERS DEPENDENTS STATE 0xADDRESS
static void add_modules(struct journal *journal) {
    CLEANUP(buffer_deinit) struct buffer contents = {};
    char *text = read_text(&contents, "/proc/modules");
    for (char *line; (line = strsep(&text, "\n"));) {
        AUTO_FREE char *name = string_format("[%s]", strsep(&line, " "));
        const char *address = line ? strstr(line, " 0x") : nullptr;
        uint64_t start = address ? strtoull(address, nullptr, 16) : 0;
        if (start)
            add_mapping(journal,
                        (struct mapping_record){start, strtoull(line, nullptr, 10), .path = name});
    }
}

// Keeps `address` if the part does not list the symbol. `line_end` is like " _text\n".
static void find_symbol(struct buffer *part, const char *line_end, uint64_t *address) {
    const char *text = buffer_string(part);
    const char *found = *address ? nullptr : strstr(text, line_end);
    if (!found)
        return;
    const char *before = memrchr(text, '\n', (size_t)(found - text));
    *address = strtoull(before ? before : text, nullptr, 16);
}

// The kernel ends each read at the end of a line, unless it fills the buffer.
static bool read_part(int fd, size_t size, struct buffer *part) {
    part->size = 0;
    for (ssize_t got = 1; got > 0 && part->size < size;) {
        got = read(fd, buffer_room(part, 64 * KIB), 64 * KIB);
        part->size += got > 0 ? (size_t)got : 0;
    }
    return part->size;
}

bool capture_kernel(struct journal *journal, int kallsyms, bool with_symbols) {
    CLEANUP(buffer_deinit) struct buffer part = {};
    uint64_t text = 0, first_code = 0, end = 0;
    uint32_t blob = with_symbols ? sink_new_blob(journal->sink) : 0;
    while ((with_symbols || !end) && read_part(kallsyms, PART_SIZE, &part)) {
        find_symbol(&part, " _stext\n", &first_code);
        if (!first_code) // It is among the first, so all addresses read as 0.
            return false;
        if (!end)
            find_symbol(&part, " _text\n", &text);
        find_symbol(&part, " _etext\n", &end);
        if (with_symbols)
            sink_put_blob(journal->sink, blob, buffer_span(&part));
    }
    if (!first_code)
        return false;
    struct mapping_record kernel = {.start = text ? text : first_code,
                                    .build_id = running_kernel_build_id(),
                                    .path = text ? "[kernel.kallsyms]_text"
                                                 : "[kernel.kallsyms]_stext"};
    kernel.file_offset = kernel.start;
    kernel.size = end ? end - kernel.start : 0;
    add_mapping(journal, kernel);
    add_modules(journal);
    char id[BUILD_ID_TEXT_SIZE];
    build_id_to_text(&kernel.build_id, id);
    if (with_symbols)
        journal_fact(journal, &(struct fact){FACT_FILE, .file = {FILE_KALLSYMS, blob,
                                                                 .path = KALLSYMS_PATH, id}});
    return true;
}

void capture_vdso(struct journal *journal) {
    CLEANUP(elf_image_deinit) struct elf_image image;
    if (!elf_image_init(&image, running_vdso()))
        return;
    char id[BUILD_ID_TEXT_SIZE];
    build_id_to_text(&image.build_id, id);
    journal_file(journal, &(struct fact){FACT_FILE, .file = {FILE_ELF, .path = "[vdso]", id}},
                 image.bytes);
}

bool capture_32_bit_vdso(struct journal *journal, const struct sideband *record) {
    const struct mapping_record *mapping = &record->mapping;
    if (mapping->start > UINT32_MAX || mapping->size > LARGEST_VDSO ||
        strcmp(mapping->path, "[vdso]") != 0)
        return false;
    uint8_t bytes[LARGEST_VDSO];
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address is another process's.
    struct iovec theirs = {(void *)(uintptr_t)mapping->start, mapping->size};
    ssize_t size = process_vm_readv((pid_t)record->tid, &(struct iovec){bytes, sizeof bytes}, 1,
                                    &theirs, 1, 0);
    if (size < EI_NIDENT || memcmp(bytes, ELFMAG, SELFMAG) != 0 || bytes[EI_CLASS] != ELFCLASS32)
        return false;
    journal_file(journal, &(struct fact){FACT_FILE, .file = {FILE_ELF, .path = "[vdso]", ""}},
                 (struct span){bytes, (size_t)size});
    return true;
}
