// The parsers of kallsyms, perf maps, jitdump files and symbol names. The first byte picks one.
#include "analyzer/symbols/demangle.h"
#include "analyzer/symbols/jit_formats.h"
#include "analyzer/symbols/kallsyms.h"
#include "tests/fuzz/fuzz.h"

static void read_kallsyms(struct span text) {
    CLEANUP(kallsyms_deinit) struct kallsyms kallsyms = {};
    buffer_append(&kallsyms.text, text.bytes, text.size);
    kallsyms_parse(&kallsyms);
    kallsyms_address_of(&kallsyms, "_text");
    vector_for_each (symbol, &kallsyms.symbols) {
        struct function function;
        const char *module;
        if (kallsyms_find(&kallsyms, symbol->key, &function, &module))
            kallsyms_has_module_at(&kallsyms, module, function.offset);
    }
}

static void read_jit_file(struct span file, bool is_dump) {
    struct jit_code *code = jit_code_create();
    if (is_dump)
        jitdump_parse(file, true, code);
    else
        perf_map_parse(file, 0, code);
    jit_code_finish(code);
    for (uint64_t address = 1; address; address *= 2) {
        struct function function;
        if (jit_code_find(code, address, address, &function) &&
            address - function.offset >= function.size)
            abort();
    }
    jit_code_destroy(code);
}

static void read_name(struct span text) {
    AUTO_FREE char *symbol = must_have(strndup((const char *)text.bytes, text.size));
    CLEANUP(buffer_deinit) struct buffer name = {};
    demangle_elf_symbol(symbol, &name);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (size < 2)
        return 0;
    struct span input = {bytes + 1, size - 1};
    if (bytes[0] % 4 == 0)
        read_kallsyms(input);
    else if (bytes[0] % 4 == 3)
        read_name(input);
    else
        read_jit_file(input, bytes[0] % 4 == 2);
    return 0;
}
