#include "analyzer/symbols/file_facts.h"

#include <inttypes.h>

#include "src/intern.h"

struct file_facts {
    struct interner *lists;
};

PRINTF_LIKE(2, 3) static fact_list *list_for(struct file_facts *facts, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *key = string_vformat(format, arguments);
    va_end(arguments);
    return interned_payload(facts->lists, intern_string(facts->lists, key));
}

const fact_list *file_facts_by_build_id(struct file_facts *facts, const char *build_id) {
    return list_for(facts, "id %s", build_id);
}

const fact_list *file_facts_by_inode(struct file_facts *facts,
                                     const struct mapping_record *mapping) {
    return list_for(facts, "inode %u %u %" PRIu64 " %" PRIu64 " %s", mapping->device_major,
                    mapping->device_minor, mapping->inode, mapping->inode_generation,
                    mapping->path);
}

const fact_list *file_facts_by_path(struct file_facts *facts, const char *path) {
    return file_facts_by_inode(facts, &(struct mapping_record){.path = path});
}

const fact_list *file_facts_by_role(struct file_facts *facts, enum file_role role, uint32_t pid) {
    return list_for(facts, "role %d %u", role, pid);
}

static void add_to(const fact_list *found, const struct fact *fact) {
    fact_list *list = (fact_list *)found;
    vector_push(list, fact);
}

static void add_fact(struct file_facts *facts, const struct fact *fact) {
    if (fact->file.role != FILE_ELF) {
        uint32_t pid = fact->file.role == FILE_KALLSYMS ? 0 : (uint32_t)fact->file.pid;
        add_to(file_facts_by_role(facts, (enum file_role)fact->file.role, pid), fact);
        return;
    }
    struct mapping_record file = {.device_major = (uint32_t)fact->file.device_major,
                                  .device_minor = (uint32_t)fact->file.device_minor,
                                  .inode = fact->file.inode,
                                  .inode_generation = fact->file.inode_generation,
                                  .path = fact->file.path};
    add_to(file_facts_by_inode(facts, &file), fact);
    if (fact->file.blob && *fact_build_id(fact))
        add_to(file_facts_by_build_id(facts, fact->file.build_id), fact);
}

struct file_facts *file_facts_create(const struct trace *trace) {
    struct file_facts *facts = allocate_zeroed(1, sizeof *facts);
    facts->lists = interner_create(sizeof(fact_list));
    vector_for_each (fact, &trace->facts)
        if (fact->kind == FACT_FILE)
            add_fact(facts, fact);
    return facts;
}

void file_facts_destroy(struct file_facts *facts) {
    for (uint32_t id = 0; id < interner_count(facts->lists); id++) {
        fact_list *list = interned_payload(facts->lists, id);
        vector_deinit(list);
    }
    interner_destroy(facts->lists);
    free(facts);
}

static bool is_all_zeroes(const char *text) {
    return !text[strspn(text, "0")];
}

const char *fact_build_id(const struct fact *fact) {
    const char *id = fact->file.build_id;
    size_t length = strspn(id, "0123456789abcdef");
    return id[length] || length < 2 || length >= BUILD_ID_TEXT_SIZE || is_all_zeroes(id) ? "" : id;
}

bool build_ids_match(const char *a, const char *b) {
    size_t shared = min_u64(strlen(a), strlen(b));
    return shared && memcmp(a, b, shared) == 0 && is_all_zeroes(a + shared) &&
           is_all_zeroes(b + shared);
}
