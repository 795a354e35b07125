#include "tests/support/programs.h"

#include <sys/stat.h>

#include "formats/elf_image.h"

#define PAGE 4096
#define LOAD_ADDRESS 0x7f0000000000

struct program program_read(const char *name) {
    AUTO_FREE char *path = must_have(realpath(name, nullptr));
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    elf_version(EV_CURRENT);
    CLEANUP(elf_image_deinit) struct elf_image image;
    assert_true(elf_image_init(&image, span_of_file(path)));
    struct program program = {.id = image.build_id};
    build_id_to_text(&program.id, program.id_text);
    vector_for_each (segment, &image.segments) {
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        uint64_t lead = segment->p_vaddr % PAGE;
        program.first_vaddr = segment->p_vaddr - lead;
        program.mapping = (struct mapping_record){
            LOAD_ADDRESS, (lead + segment->p_memsz + PAGE - 1) / PAGE * PAGE,
            segment->p_offset - lead, .inode = status.st_ino,
            .path = arena_format(test_arena(), "%s", path)};
        break;
    }
    return program;
}

struct mapping_record mapping_with_build_id(const struct program *program) {
    struct mapping_record mapping = program->mapping;
    mapping.inode = 0;
    mapping.build_id = program->id;
    return mapping;
}

uint64_t run_time_address(const struct program *program, uint64_t vaddr) {
    return program->mapping.start + (vaddr - program->first_vaddr);
}

const char *name_at_vaddr(const struct program *program, struct placement placement,
                          uint64_t vaddr) {
    return name_at(placement.binary, run_time_address(program, vaddr) - placement.bias, 0);
}

uint64_t vaddr_of(const char *file, const char *symbol) {
    const char *digits = run_ok("nm %s | awk '$3 == \"%s\" { print $1 }'", file, symbol);
    assert_true(*digits);
    return strtoull(digits, nullptr, 16);
}
