#include "formats/running_kernel.h"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>

#include "formats/elf_image.h"
#include "src/file.h"

struct build_id running_kernel_build_id() {
    struct build_id id = {};
    CLEANUP(buffer_deinit) struct buffer notes = {};
    if (read_file_at(AT_FDCWD, "/sys/kernel/notes", MIB, &notes))
        find_build_id_note(cursor_over(buffer_span(&notes)), &id);
    return id;
}

struct span running_vdso() {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel hands over an address as a number.
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)getauxval(AT_SYSINFO_EHDR);
    size_t size = header ? header->e_shoff + header->e_shnum * sizeof(ElfW(Shdr)) : 0;
    return (struct span){(const uint8_t *)header, size};
}
