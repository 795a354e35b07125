// All that reads an ELF file by itself, in the analyzer and in the recorder.
#include "analyzer/annotate/x86_length.h"
#include "analyzer/symbols/elf_symbols.h"
#include "analyzer/symbols/go_symbols.h"
#include "analyzer/symbols/plt.h"
#include "recorder/capture/elf_reduce.h"
#include "tests/fuzz/fuzz.h"

static void look_up_all(const struct symbol_table *table) {
    vector_for_each (symbol, &table->symbols) {
        struct function function;
        bool sized;
        if (symbol_table_find(table, symbol->key, &function, &sized) &&
            symbol->key - function.offset >= function.size)
            abort();
    }
    symbol_table_find_name(table, "main", &(uint64_t){});
}

static void read_symbols(const struct elf_image *image) {
    struct symbol_table tables[3] = {};
    elf_symbols_load(image, elf_symbols_of(image, SHT_SYMTAB), &tables[0]);
    elf_symbols_load(image, elf_symbols_of(image, SHT_DYNSYM), &tables[1]);
    go_symbols_load(image, &tables[2]);
    CLEANUP(plt_deinit) struct plt plt = {};
    plt_init(&plt, image, &tables[0]);
    look_up_all(&plt.stubs);
    for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
        look_up_all(&tables[i]);
        symbol_table_deinit(&tables[i]);
    }
}

static void read_bounds(const struct elf_image *image) {
    struct eh_frame frame = elf_image_eh_frame(image);
    AUTO_VECTOR bounds_vector functions = {};
    eh_frame_list_functions(&frame, &functions);
    CLEANUP(slices_deinit) struct slices slices = {};
    if (eh_frame_indexed_vaddr(&frame))
        eh_frame_slice_index(&frame, &slices);
    vector_for_each (function, &functions)
        eh_frame_find_function(&frame, &slices, function->key, &(struct keyed){});
    const struct elf_section *section = elf_image_section_of_type(image, SHT_FUNCTION_BOUNDS);
    if (section)
        function_bounds_decode(section->contents, &functions);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct span file = {bytes, size};
    for (size_t length = 1; length <= min_u64(size, 16); length++)
        if (x86_extension_length((struct span){bytes + size - length, length}) > length)
            abort();
    struct elf_image image;
    if (!elf_image_init(&image, file))
        return 0;
    read_symbols(&image);
    read_bounds(&image);
    elf_image_deinit(&image);
    AUTO_CLOSE int fd = memory_file(file);
    CLEANUP(buffer_deinit) struct buffer reduced = {};
    error_destroy(elf_reduce(fd, size % 2, &reduced, &(struct build_id){}));
    return 0;
}
