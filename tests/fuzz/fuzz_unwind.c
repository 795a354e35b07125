// An ELF file that a trace carries, with a sample in each of its functions. The file's last bytes
// are also the stack copy.
#include "formats/elf_image.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/synthetic.h"

#define LOAD_ADDRESS 0x400000
#define STACK_ADDRESS 0x7f0000
#define STACK_SIZE 256
#define MOST_SAMPLES 64
// Of x86-64: bp, sp and ip.
#define REGISTERS (7 << 6)

static void add_samples(struct synthetic *trace, const struct elf_image *image) {
    struct eh_frame frame = elf_image_eh_frame(image);
    AUTO_VECTOR bounds_vector functions = {};
    eh_frame_list_functions(&frame, &functions);
    struct span stack = {image->bytes.bytes + image->bytes.size - STACK_SIZE, STACK_SIZE};
    for (size_t i = 0; i < min_u64(functions.count, MOST_SAMPLES); i++) {
        uint64_t ip = LOAD_ADDRESS + functions.items[i].key + functions.items[i].value / 2;
        synthetic_sample(trace, (struct synthetic_sample){
                                    .time = 1,
                                    .pid = 1,
                                    .ip = ip,
                                    .registers = WORDS(STACK_ADDRESS + 64, STACK_ADDRESS, ip),
                                    .stack = stack});
    }
}

static void write_trace(const char *path, const struct elf_image *image) {
    struct synthetic *trace = synthetic_create(path);
    struct perf_event_attr attr = {.sample_period = 1,
                                   .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_REGS_USER |
                                                  PERF_SAMPLE_STACK_USER,
                                   .sample_regs_user = REGISTERS};
    synthetic_event(trace, "cycles", attr, EVENT_PROFILED);
    synthetic_property(trace, "arch", "x86_64");
    uint64_t blob = synthetic_blob(trace, image->bytes);
    synthetic_fact(trace,
                   (struct fact){FACT_FILE, .file = {FILE_ELF, blob, .inode = 1, .path = "/none"}});
    struct mapping_record code = {LOAD_ADDRESS, MIB, .inode = 1, .path = "/none", true};
    synthetic_sideband(trace, (struct sideband){PERF_RECORD_MMAP, 0, 1, 1, .mapping = code});
    add_samples(trace, image);
    synthetic_finish(trace);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct elf_image image;
    if (size < STACK_SIZE || !elf_image_init(&image, (struct span){bytes, size}))
        return 0;
    AUTO_CLOSE int fd = memory_file((struct span){});
    AUTO_FREE char *path = descriptor_path(fd);
    write_trace(path, &image);
    elf_image_deinit(&image);
    run_on_descriptor(size % 2 ? "annotate" : "--format folded --inline", fd);
    return 0;
}
