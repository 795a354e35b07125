#include "analyzer/symbols/kallsyms.h"

#include <endian.h>

#define PAGE (4 * KIB)
#define SHORT_LINE 32
// No kernel function is as long. A wider gap has code in it that the table does not list.
#define LONGEST_FUNCTION MIB

// A symbol's value is the offset of its name, shifted to make room for these.
enum {
    IS_CODE = 1,
    IN_MODULE = 2,
    FLAG_BITS = 2
};

void kallsyms_deinit(struct kallsyms *kallsyms) {
    buffer_deinit(&kallsyms->text);
    vector_deinit(&kallsyms->symbols);
}

// Eight hexadecimal digits at once. A letter has bit 6 set, and is 9 more than its low bits.
static uint64_t parse_eight_digits(const char *text) {
    uint64_t digits = be64toh(*(const packed_u64 *)text);
    digits = (digits & 0x0f0f0f0f0f0f0f0f) + 9 * (digits >> 6 & 0x0101010101010101);
    digits = (digits | digits >> 4) & 0x00ff00ff00ff00ff;
    digits = (digits | digits >> 8) & 0x0000ffff0000ffff;
    return (digits | digits >> 16) & 0xffffffff;
}

static void parse_line(struct kallsyms *kallsyms, char *line, char *end) {
    size_t length = (size_t)(end - line);
    size_t digits = length > 8 && line[8] == ' ' ? 8 : 16;
    if (length <= digits + 3 || line[digits] != ' ' || line[digits + 2] != ' ')
        return;
    uint64_t address = parse_eight_digits(line);
    if (digits == 16)
        address = address << 32 | parse_eight_digits(line + 8);
    int type = line[digits + 1] | ' '; // In lower case.
    char *name = line + digits + 3;
    if (!address || type == 'a' || *name == '$')
        return;
    uint64_t flags = type == 't' || type == 'w' ? IS_CODE : 0;
    char *tab = end[-1] == ']' ? memchr(name, '\t', (size_t)(end - name)) : nullptr;
    if (tab) {
        *tab = 0;
        flags |= IN_MODULE;
    }
    uint64_t offset = (uint64_t)(name - (char *)kallsyms->text.bytes);
    vector_push(&kallsyms->symbols, (struct keyed){address, offset << FLAG_BITS | flags});
}

void kallsyms_parse(struct kallsyms *kallsyms) {
    char *line = buffer_string(&kallsyms->text);
    char *text_end = line + kallsyms->text.size;
    vector_reserve(&kallsyms->symbols, kallsyms->text.size / SHORT_LINE);
    while (line < text_end) {
        char *end = memchr(line, '\n', (size_t)(text_end - line));
        end = end ? end : text_end;
        *end = 0;
        parse_line(kallsyms, line, end);
        line = end + 1;
    }
    // The kernel's own symbols come first and in order, and its modules usually lie above them.
    struct keyed *symbols = kallsyms->symbols.items;
    size_t count = kallsyms->symbols.count;
    size_t ordered = 0;
    while (ordered < count && !(symbols[ordered].value & IN_MODULE))
        ordered++;
    sort_keyed(symbols + ordered, count - ordered);
    sort_keyed(symbols, count);
}

static const char *name_of(const struct kallsyms *kallsyms, const struct keyed *symbol) {
    return (const char *)kallsyms->text.bytes + (symbol->value >> FLAG_BITS);
}

static const char *module_of(const struct kallsyms *kallsyms, const struct keyed *symbol) {
    const char *name = name_of(kallsyms, symbol);
    return symbol->value & IN_MODULE ? name + strlen(name) + 1 : "";
}

// `next` may be NULL.
static uint64_t size_before(const struct kallsyms *kallsyms, const struct keyed *symbol,
                            const struct keyed *next) {
    uint64_t gap = next ? next->key - symbol->key : UINT64_MAX;
    if (gap <= LONGEST_FUNCTION &&
        strcmp(module_of(kallsyms, symbol), module_of(kallsyms, next)) == 0)
        return gap;
    return min_u64(gap, PAGE + -symbol->key % PAGE);
}

// Of several names for an address perf shows the last.
bool kallsyms_find(const struct kallsyms *kallsyms, uint64_t address, struct function *function,
                   const char **module) {
    size_t count = vector_count_up_to(&kallsyms->symbols, address);
    if (!count)
        return false;
    const struct keyed *symbols = kallsyms->symbols.items;
    const struct keyed *symbol = &symbols[count - 1];
    while (!(symbol->value & IS_CODE) && symbol > symbols && symbol[-1].key == symbol->key)
        symbol--;
    const struct keyed *next = count < kallsyms->symbols.count ? &symbols[count] : nullptr;
    *function = (struct function){name_of(kallsyms, symbol), symbol->key,
                                  size_before(kallsyms, symbol, next)};
    *module = module_of(kallsyms, symbol);
    return symbol->value & IS_CODE && address - symbol->key < function->size;
}

uint64_t kallsyms_address_of(const struct kallsyms *kallsyms, const char *name) {
    vector_for_each (symbol, &kallsyms->symbols)
        if (!(symbol->value & IN_MODULE) && strcmp(name_of(kallsyms, symbol), name) == 0)
            return symbol->key;
    return 0;
}

bool kallsyms_has_module_at(const struct kallsyms *kallsyms, const char *module, uint64_t address) {
    size_t first = vector_count_up_to(&kallsyms->symbols, address - 1);
    if (first == kallsyms->symbols.count)
        return false;
    const struct keyed *symbol = &kallsyms->symbols.items[first];
    bool continues_code =
        first && symbol[-1].value & IS_CODE && strcmp(module_of(kallsyms, symbol - 1), module) == 0;
    return symbol->key - address < PAGE && strcmp(module_of(kallsyms, symbol), module) == 0 &&
           !continues_code;
}
