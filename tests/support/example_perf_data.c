#include "tests/support/example_perf_data.h"

#include <zstd.h>

#include "formats/kernel_abi.h"

#define PID 0x1234
#define TID 0x1235
#define CPU 3
#define LEADER_ID 11
#define TRACEPOINT 77
#define FEATURE_COUNT 256

void emit(struct emitter *emitter, size_t width, uint64_t number) {
    for (size_t i = 0; i < width; i++)
        buffer_append_char(&emitter->out,
                           (char)(number >> 8 * (emitter->big_endian ? width - 1 - i : i)));
}

// `widths` has a digit for each number.
#define emit_all(emitter, widths, ...) emit_list(emitter, widths, (const uint64_t[]){__VA_ARGS__})
static void emit_list(struct emitter *emitter, const char *widths, const uint64_t *numbers) {
    for (; *widths; widths++)
        emit(emitter, (size_t)(*widths - '0'), *numbers++);
}

void emit_text(struct emitter *emitter, const char *text) {
    buffer_append_string(&emitter->out, text);
    buffer_repeat(&emitter->out, 0, 8 - strlen(text) % 8);
}

static void emit_sized_text(struct emitter *emitter, const char *text) {
    emit(emitter, 4, strlen(text) / 8 * 8 + 8);
    emit_text(emitter, text);
}

static void emit_span(struct emitter *emitter, struct span span) {
    buffer_append(&emitter->out, span.bytes, span.size);
}

// A bit field as the emitter's compiler would place it, `position` bits into its word.
static uint64_t bits(const struct emitter *emitter, unsigned position, unsigned width,
                     uint64_t value) {
    return value << (emitter->big_endian ? 64 - position - width : position);
}

size_t emit_header(struct emitter *emitter, uint32_t type, uint16_t misc) {
    emit_all(emitter, "422", type, misc, 0);
    return emitter->out.size - 8;
}

void emit_size(struct emitter *emitter, size_t start) {
    size_t end = emitter->out.size;
    emitter->out.size = start + 6;
    emit(emitter, 2, end - start);
    emitter->out.size = end;
}

static void end_kernel_record(struct emitter *emitter, size_t start) {
    emit_all(emitter, "448448", PID, TID, 500, CPU, 0, LEADER_ID);
    emit_size(emitter, start);
}

static uint32_t attr_size(const struct example_form *form) {
    return form->attr_size ? form->attr_size : 128;
}

// The first attrs had no room to ask for branches, registers or stacks.
static bool has_tail(const struct example_form *form) {
    return attr_size(form) >= PERF_ATTR_SIZE_VER3;
}

void emit_attr(struct emitter *emitter, const struct example_form *form, bool leader) {
    uint64_t fields = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                      PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ |
                      PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW;
    if (has_tail(form))
        fields |= PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
                  PERF_SAMPLE_CGROUP;
    size_t end = emitter->out.size + attr_size(form);
    emit_all(emitter, "448888", leader ? PERF_TYPE_SOFTWARE : PERF_TYPE_TRACEPOINT, attr_size(form),
             leader ? PERF_COUNT_SW_CPU_CLOCK : TRACEPOINT, leader ? EXAMPLE_PERIOD : 0, fields,
             PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED);
    // precise_ip and sample_id_all.
    emit(emitter, 8, bits(emitter, 15, 2, 2) | bits(emitter, 18, 1, 1));
    emit_all(emitter, "4488884", 0, 0, 0, 0, PERF_SAMPLE_BRANCH_ANY, 0x180, 16);
    buffer_repeat(&emitter->out, 0, attr_size(form));
    emitter->out.size = end;
}

static void emit_build_id(struct emitter *emitter) {
    for (unsigned i = 0; i < 20; i++)
        emit(emitter, 1, i < 16 ? 0xa0 + i : 0);
}

void emit_sideband(struct emitter *emitter, const struct example_form *form) {
    size_t start = emit_header(emitter, PERF_RECORD_FORK, 0);
    emit_all(emitter, "44448", PID, 1, TID, 1, 500);
    end_kernel_record(emitter, start);
    start = emit_header(emitter, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC);
    emit_all(emitter, "44", PID, TID);
    emit_text(emitter, "example");
    end_kernel_record(emitter, start);
    start = emit_header(emitter, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER);
    emit_all(emitter, "44888448844", PID, TID, 0x400000, 0x1000, 0x2000, 8, 1, 99, 5, 5, 2);
    emit_text(emitter, "/bin/example");
    end_kernel_record(emitter, start);
    start = emit_header(emitter, PERF_RECORD_MMAP2,
                        PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_BUILD_ID);
    emit_all(emitter, "44888112", PID, TID, 0x500000, 0x1000, 0, 16, 0, 0);
    emit_build_id(emitter);
    emit_all(emitter, "44", 5, 2);
    emit_text(emitter, "/lib/example.so");
    end_kernel_record(emitter, start);
    if (form->classic)
        return;
    start = emit_header(emitter, PERF_RECORD_KSYMBOL, 0);
    emit_all(emitter, "8422", 0xffffffffc0000000, 64, 1, 0);
    emit_text(emitter, "bpf_prog_1");
    end_kernel_record(emitter, start);
    start = emit_header(emitter, PERF_RECORD_CGROUP, 0);
    emit(emitter, 8, 42);
    emit_text(emitter, "/web");
    end_kernel_record(emitter, start);
}

void emit_other_records(struct emitter *emitter) {
    size_t start = emit_header(emitter, PERF_RECORD_LOST, 0);
    emit_all(emitter, "88", LEADER_ID, EXAMPLE_LOST);
    end_kernel_record(emitter, start);
    start = emit_header(emitter, PERF_RECORD_SWITCH_CPU_WIDE, PERF_RECORD_MISC_SWITCH_OUT);
    emit_all(emitter, "44", 7, 8);
    end_kernel_record(emitter, start);
    start = emit_header(emitter, RECORD_CALLCHAIN_DEFERRED, 0);
    emit_all(emitter, "888", 0xc00c1e, 1, 0x400020);
    end_kernel_record(emitter, start);
}

void emit_sample(struct emitter *emitter, const struct example_form *form, size_t index) {
    size_t start = emit_header(emitter, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
    emit_all(emitter, "88448448", LEADER_ID, 0x400010, PID, TID, EXAMPLE_TIME(index), CPU, 0,
             EXAMPLE_PERIOD);
    emit_all(emitter, "888888", 2, 9000, EXAMPLE_PERIOD * (index + 1), LEADER_ID, index + 1, 22);
    emit_all(emitter, "8888", 3, PERF_CONTEXT_USER, 0x400010, 0x500020);
    struct span raw =
        form->raw.size ? form->raw : (struct span){(const uint8_t *)"raw payload", 12};
    emit(emitter, 4, raw.size);
    emit_span(emitter, raw);
    if (has_tail(form)) {
        // A mispredicted branch that took 300 cycles.
        emit_all(emitter, "8888", 1, 0x400001, 0x400002,
                 bits(emitter, 0, 1, 1) | bits(emitter, 4, 16, 300));
        emit_all(emitter, "8888", PERF_SAMPLE_REGS_ABI_64, 0x7ff000, 0x400010, 16);
        emit_text(emitter, "a stack's bytes");
        emit_all(emitter, "88", 8, 42);
    }
    emit_size(emitter, start);
}

static void emit_kernel_records(struct emitter *emitter, const struct example_form *form) {
    emit_sideband(emitter, form);
    if (!form->classic)
        emit_other_records(emitter);
    for (size_t i = 0; i < form->samples; i++) {
        emit_sample(emitter, form, i);
        if (!i)
            emit_span(emitter, form->extra);
        if (i % 2 && !form->compression)
            emit_size(emitter, emit_header(emitter, 68, 0));
    }
}

// One frame that is never closed, cut up without regard for the records in it.
static void emit_compressed(struct emitter *emitter, const struct example_form *form,
                            struct span records) {
    size_t room = ZSTD_compressBound(records.size) + KIB;
    AUTO_FREE uint8_t *packed = allocate_zeroed(room, 1);
    ZSTD_outBuffer out = {packed, room, 0};
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_compressStream2(context, &out, &(ZSTD_inBuffer){records.bytes, records.size, 0},
                         ZSTD_e_flush);
    ZSTD_freeCCtx(context);
    for (size_t done = 0, size; done < out.pos; done += size) {
        size = min_u64(out.pos - done, form->piece_size ? form->piece_size : 100);
        size_t start = emit_header(emitter, form->compression, 0);
        bool padded = form->compression == 83;
        emit(emitter, padded ? 8 : 0, size);
        emit_span(emitter, (struct span){packed + done, size});
        buffer_repeat(&emitter->out, 0x55, padded ? -size % 8 : 0);
        emit_size(emitter, start);
        emit_size(emitter, emit_header(emitter, 68, 0));
    }
}

static void emit_records(struct emitter *emitter, const struct example_form *form) {
    struct emitter plain = {.big_endian = form->big_endian};
    emit_kernel_records(&plain, form);
    if (form->compression)
        emit_compressed(emitter, form, buffer_span(&plain.out));
    else
        emit_span(emitter, buffer_span(&plain.out));
    buffer_deinit(&plain.out);
}

static void emit_tracing_data(struct emitter *emitter) {
    static const char format[] =
        "name: tick\nID: 77\nformat:\n"
        "\tfield:short common_type;\toffset:0;\tsize:2;\tsigned:1;\n\n"
        "\tfield:int n;\toffset:0;\tsize:4;\tsigned:1;\n\nprint fmt: \"%d\", REC->n\n";
    buffer_append(&emitter->out, "\027\010Dtracing0.6", 14);
    emit_all(emitter, "114", emitter->big_endian, 8, 4096);
    for (int i = 0; i < 2; i++) {
        buffer_append_string(&emitter->out, i ? "header_event" : "header_page");
        emit_all(emitter, "181", 0, 1, '\n');
    }
    emit_all(emitter, "44", 0, 1);
    buffer_append(&emitter->out, "demo", 5);
    emit_all(emitter, "48", 1, strlen(format));
    buffer_append_string(&emitter->out, format);
    emit_all(emitter, "448", 0, 0, 0);
}

static void emit_names(struct emitter *emitter, const struct example_form *form) {
    emit_all(emitter, "44", 2, attr_size(form));
    for (uint64_t i = 0; i < 2; i++) {
        emit_attr(emitter, form, !i);
        emit(emitter, 4, 1);
        emit_sized_text(emitter, i ? "second" : "first");
        emit(emitter, 8, LEADER_ID * (i + 1));
    }
}

// Emits nothing for one that the example lacks.
static void emit_feature(struct emitter *emitter, const struct example_form *form,
                         unsigned feature) {
    static const char *const texts[] = {[3] = "host", [4] = "6.1.0", [5] = "6.1", [6] = "s390x"};
    if (feature < ARRAY_SIZE(texts) && texts[feature]) {
        emit_sized_text(emitter, texts[feature]);
    } else if (feature == 1) {
        emit_tracing_data(emitter);
    } else if (feature == 2) {
        size_t start = emit_header(emitter, 67, PERF_RECORD_MISC_KERNEL);
        emit(emitter, 4, UINT32_MAX);
        emit_build_id(emitter);
        emit(emitter, 4, 0);
        emit_text(emitter, "[kernel.kallsyms]");
        emit_size(emitter, start);
    } else if (feature == 7) {
        emit_all(emitter, "44", 8, 4);
    } else if (feature == 11) {
        emit(emitter, 4, 3);
        emit_sized_text(emitter, "perf");
        emit_sized_text(emitter, "record");
        emit_sized_text(emitter, "-ga");
    } else if (feature == 12 && !form->nameless) {
        emit_names(emitter, form);
    } else if (feature == 17 && !form->nameless) {
        emit(emitter, 4, 1);
        emit_sized_text(emitter, "{anon_group}");
        emit_all(emitter, "44", 0, 2);
    } else if (feature == 29) {
        emit_all(emitter, "4488", 1, 1, 1700000000 * NS_PER_SECOND, 900);
    } else if (feature == 100) {
        emit_text(emitter, "of the future");
    } else if (feature == 129) {
        emit_span(emitter, form->meta_info);
    } else if (feature == 128 || feature == 132) {
        emit_span(emitter, form->symbols[feature == 132]);
    }
}

static void emit_pipe(struct emitter *file, const struct example_form *form,
                      const struct emitter *features) {
    emit(file, 8, 16);
    for (uint64_t i = 0; i < 2; i++) {
        size_t start = emit_header(file, 64, 0);
        emit_attr(file, form, !i);
        emit(file, 8, LEADER_ID * (i + 1));
        emit_size(file, start);
    }
    for (unsigned i = 3; i < FEATURE_COUNT; i++) {
        if (!features[i].out.size)
            continue;
        size_t start = emit_header(file, 80, 0);
        emit(file, 8, i);
        emit_span(file, buffer_span(&features[i].out));
        emit_size(file, start);
    }
    emit_all(file, "42244", 66, 0, 16, features[1].out.size, 0);
    emit_span(file, buffer_span(&features[1].out));
    emit_span(file, buffer_span(&features[2].out));
    emit_records(file, form);
}

static void emit_sections(struct emitter *file, const struct example_form *form,
                          const struct emitter *features) {
    struct emitter records = {.big_endian = form->big_endian};
    emit_records(&records, form);
    uint64_t entry = attr_size(form) + 16, ids = 104, attrs = ids + 16, data = attrs + 2 * entry;
    emit_all(file, "88888888", 104, entry, attrs, 2 * entry, data,
             form->killed ? 0 : records.out.size, 0, 0);
    uint64_t next = data + records.out.size;
    for (unsigned first = 0, step = form->short_longs ? 32 : 64; first < FEATURE_COUNT;
         first += step) {
        uint64_t word = 0;
        for (unsigned bit = 0; bit < step; bit++)
            word |= (uint64_t)(features[first + bit].out.size > 0) << bit;
        emit(file, step / 8, word);
        next += 16 * (uint64_t)__builtin_popcountll(word);
    }
    emit_all(file, "88", LEADER_ID, 22);
    for (uint64_t i = 0; i < 2; i++) {
        emit_attr(file, form, !i);
        emit_all(file, "88", ids + 8 * i, 8);
    }
    emit_span(file, buffer_span(&records.out));
    buffer_deinit(&records.out);
    for (unsigned i = 0; i < FEATURE_COUNT && !form->killed; next += features[i++].out.size)
        if (features[i].out.size)
            emit_all(file, "88", next, features[i].out.size);
    for (unsigned i = 0; i < FEATURE_COUNT && !form->killed; i++)
        emit_span(file, buffer_span(&features[i].out));
}

void example_perf_data(struct example_form form, struct buffer *file) {
    struct emitter features[FEATURE_COUNT];
    for (unsigned i = 0; i < FEATURE_COUNT; i++) {
        features[i] = (struct emitter){.big_endian = form.big_endian};
        emit_feature(&features[i], &form, i);
    }
    struct emitter whole = {*file, form.big_endian};
    whole.out.size = 0;
    emit(&whole, 8, 0x32454c4946524550);
    (form.pipe ? emit_pipe : emit_sections)(&whole, &form, features);
    *file = whole.out;
    for (unsigned i = 0; i < FEATURE_COUNT; i++)
        buffer_deinit(&features[i].out);
}

// The code of /bin/example has offset 0x2000 in the file and address 0x3000 in its symbols.
void emit_simpleperf_symbols(struct emitter *emitter, bool protobuf) {
    static const char message[] = "\x0a\x0c/bin/example\x10\x02\x18\x80\x60"
                                  "\x22\x12\x08\x88\x60\x10\x10\x1a\x0bstored_name"
                                  "\x32\x03\x08\x80\x40";
    if (protobuf) {
        emit(emitter, 4, sizeof message - 1);
        buffer_append(&emitter->out, message, sizeof message - 1);
        return;
    }
    emit(emitter, 4, 61);
    buffer_append(&emitter->out, "/bin/example", 13);
    emit_all(emitter, "48484", 2, 0x3000, 1, 0x3008, 16);
    buffer_append(&emitter->out, "stored_name", 12);
    emit(emitter, 8, 0x2000);
}
