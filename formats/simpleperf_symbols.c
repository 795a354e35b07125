// simpleperf stores the symbols that its samples hit, since Android's files are seldom at hand.
// Each file's become a small ELF in a blob, as if cgrec had captured them.
#include <elf.h>

#include "formats/perf_data.h"
#include "formats/readers.h"
#include "formats/spool.h"

enum {
    KIND_ELF = 2,
    KIND_DEX = 3,
};

struct stored_file {
    struct span path;
    uint64_t kind;
    uint64_t code_vaddr;
    uint64_t code_offset;
    bool has_offset; // Early releases lack it, and a guess could give wrong names.
    uint64_t end_vaddr;
    struct buffer symbols;
    struct buffer names;
};

static void add_symbol(struct stored_file *stored, uint64_t vaddr, uint64_t size,
                       struct span name) {
    // An interpreted frame gives its method's first byte, and a caller is looked up one byte
    // earlier.
    vaddr -= stored->kind == KIND_DEX;
    buffer_append_char(&stored->names, 0);
    Elf64_Sym symbol = {(uint32_t)stored->names.size, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                        .st_shndx = 1, .st_value = vaddr, .st_size = size};
    buffer_append(&stored->symbols, &symbol, sizeof symbol);
    buffer_append(&stored->names, name.bytes, name.size);
    stored->end_vaddr = max_u64(stored->end_vaddr, vaddr + size);
}

static struct span take_string(struct cursor *entry) {
    const char *text = cursor_string(entry);
    return (struct span){(const uint8_t *)text, strlen(text)};
}

static void decode_plain(struct cursor *entry, struct stored_file *stored) {
    stored->path = take_string(entry);
    stored->kind = cursor_u32(entry);
    stored->code_vaddr = cursor_u64(entry);
    for (uint32_t count = cursor_u32(entry); count && !entry->overrun; count--) {
        uint64_t vaddr = cursor_u64(entry);
        uint32_t size = cursor_u32(entry);
        add_symbol(stored, vaddr, size, take_string(entry));
    }
    stored->has_offset = stored->kind == KIND_ELF && entry->left;
    stored->code_offset = stored->has_offset ? cursor_u64(entry) : 0;
}

static uint64_t take_varint(struct cursor *message) {
    uint64_t number = 0;
    for (unsigned shift = 0, byte = 0x80; byte & 0x80 && shift < 64; shift += 7) {
        byte = cursor_u8(message);
        number |= (uint64_t)(byte & 0x7f) << shift;
    }
    return number;
}

// A field of a protocol buffer: a number, or bytes.
struct field {
    uint64_t tag;
    uint64_t number;
    struct span bytes;
};

static bool next_field(struct cursor *message, struct field *field) {
    if (!message->left)
        return false;
    uint64_t key = take_varint(message), form = key & 7;
    *field = (struct field){key >> 3, form == 0 || form == 2 ? take_varint(message) : 0};
    field->bytes = cursor_take(message, form == 2   ? field->number
                                        : form == 1 ? 8
                                        : form == 5 ? 4
                                                    : 0);
    return true;
}

// Keeps the fields with the tags 1 to 3.
static void decode_small_message(struct span bytes, struct field *by_tag) {
    struct cursor message = cursor_over(bytes);
    for (struct field field; next_field(&message, &field);)
        if (field.tag <= 3)
            by_tag[field.tag] = field;
}

static void decode_protobuf(struct cursor *entry, struct stored_file *stored) {
    enum {
        PATH = 1,
        KIND = 2,
        CODE_VADDR = 3,
        SYMBOL = 4,
        ELF_DETAILS = 6
    };
    for (struct field field; next_field(entry, &field);) {
        struct field inner[4] = {};
        if (field.tag == PATH) {
            stored->path = field.bytes;
        } else if (field.tag == KIND) {
            stored->kind = field.number;
        } else if (field.tag == CODE_VADDR) {
            stored->code_vaddr = field.number;
        } else if (field.tag == SYMBOL) {
            decode_small_message(field.bytes, inner);
            add_symbol(stored, inner[1].number, inner[2].number, inner[3].bytes);
        } else if (field.tag == ELF_DETAILS) {
            decode_small_message(field.bytes, inner);
            stored->code_offset = inner[1].number;
            stored->has_offset = true;
        }
    }
}

static void build_elf(const struct stored_file *stored, struct buffer *out) {
    struct {
        Elf64_Ehdr file;
        Elf64_Phdr code;
        Elf64_Shdr sections[4];
    } headers = {};
    uint64_t vaddr = stored->kind == KIND_ELF ? stored->code_vaddr : 0;
    uint64_t size = stored->end_vaddr - vaddr;
    headers.file = (Elf64_Ehdr){{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
                                 HOST_IS_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT},
                                .e_type = ET_DYN,
                                .e_version = EV_CURRENT,
                                .e_phoff = sizeof headers.file,
                                .e_shoff = sizeof headers.file + sizeof headers.code,
                                .e_ehsize = sizeof headers.file,
                                .e_phentsize = sizeof headers.code,
                                .e_phnum = 1,
                                .e_shentsize = sizeof(Elf64_Shdr),
                                .e_shnum = ARRAY_SIZE(headers.sections),
                                .e_shstrndx = 3};
    headers.code =
        (Elf64_Phdr){PT_LOAD, PF_R | PF_X, stored->code_offset, vaddr, vaddr, size, size};
    headers.sections[1] = (Elf64_Shdr){0, SHT_NOBITS, SHF_ALLOC | SHF_EXECINSTR, vaddr, 0, size};
    headers.sections[2] = (Elf64_Shdr){0,
                                       SHT_SYMTAB,
                                       .sh_offset = sizeof headers,
                                       .sh_size = stored->symbols.size,
                                       .sh_link = 3,
                                       .sh_entsize = sizeof(Elf64_Sym)};
    headers.sections[3] =
        (Elf64_Shdr){0, SHT_STRTAB, .sh_offset = sizeof headers + stored->symbols.size,
                     .sh_size = stored->names.size + 1};
    buffer_append(out, &headers, sizeof headers);
    buffer_append(out, stored->symbols.bytes, stored->symbols.size);
    buffer_append(out, stored->names.bytes, stored->names.size);
    buffer_append_char(out, 0);
}

// Joins the fact that has the file's build id, if there is one.
static void attach_blob(struct trace *trace, const struct map *facts_by_path, struct span path,
                        uint64_t blob) {
    const char *text = arena_format(&trace->storage, "%.*s", (int)path.size, path.bytes);
    uint64_t found = map_get(facts_by_path, hash_bytes(path.bytes, path.size));
    if (found && strcmp(trace->facts.items[found - 1].file.path, text) == 0)
        trace->facts.items[found - 1].file.blob = blob;
    else
        vector_push(&trace->facts, (struct fact){FACT_FILE, .file = {FILE_ELF, blob, .path = text,
                                                                     .build_id = ""}});
}

static struct error *store_file(struct trace *trace, const struct map *facts_by_path,
                                const struct stored_file *stored, struct spool *spool) {
    if (!stored->path.size || !stored->symbols.size ||
        !(stored->has_offset || stored->kind == KIND_DEX))
        return nullptr;
    CLEANUP(buffer_deinit) struct buffer elf = {};
    build_elf(stored, &elf);
    uint32_t blob = (uint32_t)trace->blob_parts.count + 1;
    vector_push(&trace->blob_parts,
                (struct trace_chunk){spool->fd, spool->size, (uint32_t)elf.size, .ring = blob});
    attach_blob(trace, facts_by_path, stored->path, blob);
    RETURN_IF_ERROR(spool_append(spool, buffer_span(&elf)));
    return check_held_size(trace, spool->size);
}

struct error *simpleperf_read_symbols(struct perf_data *file, struct cursor *section,
                                      bool is_protobuf) {
    struct trace *trace = file->trace;
    CLEANUP(spool_deinit) struct spool spool;
    RETURN_IF_ERROR(spool_init(&spool, trace));
    CLEANUP(map_deinit) struct map facts_by_path = {};
    vector_for_each (fact, &trace->facts)
        if (fact->kind == FACT_FILE)
            map_set(&facts_by_path, hash_bytes(fact->file.path, strlen(fact->file.path)),
                    (uint64_t)(fact - trace->facts.items) + 1);
    struct error *error = nullptr;
    while (section->left && !section->overrun && !error) {
        struct cursor entry = cursor_over(cursor_take(section, cursor_u32(section)));
        entry.swapped = section->swapped;
        struct stored_file stored = {};
        (is_protobuf ? decode_protobuf : decode_plain)(&entry, &stored);
        section->overrun |= entry.overrun;
        if (!section->overrun)
            error = store_file(trace, &facts_by_path, &stored, &spool);
        buffer_deinit(&stored.symbols);
        buffer_deinit(&stored.names);
    }
    return error ? error : spool_flush(&spool);
}
