// Gives the fuzzers sound inputs to start from.
#include "analyzer/symbols/origin.h"
#include "formats/little_endian.h"
#include "formats/running_kernel.h"
#include "tests/support/example_cgz.h"
#include "tests/support/host.h"
#include "tests/support/lookups.h"
#include "tests/support/trace_checks.h"
#include "tests/support/view_calls.h"

static void save_seed(const char *fuzzer, unsigned number, const struct buffer *bytes) {
    AUTO_FREE char *path = string_format("seeds/fuzz_%s/%u", fuzzer, number);
    save_bytes(path, buffer_span(bytes));
}

// Each of the types that a tool writes, around a few small numbers.
static void emit_tool_records(struct emitter *emitter) {
    static const uint32_t types[] = {65, 69, 71, 73, 74, 78, 32769, 32772, 32773, 32774, 32777};
    for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
        size_t start = emit_header(emitter, types[i], 0);
        for (uint64_t word = 0; word < 5; word++)
            emit(emitter, 8, word == 1 ? 11 : types[i] != 71);
        emit_size(emitter, start);
    }
}

static void save_perf_data_seeds(struct example_form form, unsigned number) {
    AUTO_BUFFER bytes = {};
    struct emitter extra = {.big_endian = form.big_endian};
    emit_tool_records(&extra);
    form.meta_info = (struct span){(const uint8_t *)"event_type_info\0a,1,0\nb,2,77", 29};
    struct emitter symbols[2] = {{.big_endian = form.big_endian}, {.big_endian = form.big_endian}};
    for (int i = 0; i < 2; i++) {
        emit_simpleperf_symbols(&symbols[i], i);
        form.symbols[i] = buffer_span(&symbols[i].out);
    }
    for (unsigned i = 0; i < 6; i++) {
        form.pipe = i % 2;
        form.compression = i < 2 ? 0 : i < 4 ? 81 : 83;
        form.extra = i < 2 ? buffer_span(&extra.out) : (struct span){};
        example_perf_data(form, &bytes);
        save_seed("perf_data", 10 * number + i, &bytes);
    }
    buffer_deinit(&extra.out);
    buffer_deinit(&symbols[0].out);
    buffer_deinit(&symbols[1].out);
}

static void save_cgz_seeds(struct example_form form, unsigned number) {
    AUTO_BUFFER list = {};
    example_cgz(form, &list);
    save_seed("cgz", number, &list);
    AUTO_BUFFER file = {};
    pack_chunks(buffer_span(&list), &file);
    save_seed("perf_data", 100 + number, &file);
}

static void save_records_seed(struct example_form form, unsigned number) {
    struct emitter emitter = {.big_endian = form.big_endian};
    append_le16(&emitter.out, 0);
    emit_event_table(&emitter, &form);
    *(packed_u16 *)emitter.out.bytes = htole16((uint16_t)(emitter.out.size - 2));
    emit_sideband(&emitter, &form);
    emit_other_records(&emitter);
    emit_sample(&emitter, &form, 0);
    save_seed("records", number, &emitter.out);
    buffer_deinit(&emitter.out);
}

// The first byte picks the parser.
static void save_names_seeds() {
    static const char *const texts[] = {
        "0ffffffff81000000 T _text\nffffffffc0000000 t map\t[crypt]\nc1000000 D data\n",
        "11000 100 first\n0x1080 0x10 second\r\n", "3_ZNSt6vectorIiSaIiEE9push_backERKi@plt"};
    for (unsigned i = 0; i < ARRAY_SIZE(texts); i++)
        save_seed("names", i, &(struct buffer){(uint8_t *)texts[i], strlen(texts[i])});
    AUTO_BUFFER dump = {};
    buffer_append_char(&dump, '2');
    static const uint32_t words[] = {0x4a695444, 1, 40, [10] = 0, 60,        [18] = 64, [20] = 8,
                                     [24] = 'f', 1, 64, 5,        [35] = 68, [40] = 0};
    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        append_le32(&dump, words[i]);
    save_seed("names", 100, &dump);
}

// The first byte picks the call.
static void save_views_seeds() {
    write_host("host.cgz", &(struct host_shape){2, 8, 5, {1, 8, 4}, 6, 3});
    AUTO_BUFFER host = {};
    buffer_append_char(&host, 0);
    unpack_chunks(span_of_file("host.cgz"), &host);
    AUTO_BUFFER example = {};
    example_perf_data((struct example_form){2}, &example);
    AUTO_BUFFER perf_data = {};
    buffer_append_char(&perf_data, 0);
    buffer_append(&perf_data, example.bytes, example.size);
    for (unsigned call = 0; call < view_calls()->count; call++) {
        host.bytes[0] = perf_data.bytes[0] = (uint8_t)call;
        save_seed("views", 2 * call, &host);
        save_seed("views", 2 * call + 1, &perf_data);
    }
}

static void save_command_line_seed(unsigned number, const char *call) {
    AUTO_BUFFER lines = {};
    for (; *call; call++)
        buffer_append(&lines, *call == ' ' ? "\n" : call, 1);
    save_seed("command_line", number, &lines);
}

static void save_command_line_seeds() {
    for (unsigned i = 0; i < view_calls()->count; i++)
        save_command_line_seed(i, view_calls()->items[i]);
    save_command_line_seed(1000, "--time 2030-01-31T12:00:05.25+01:00,1900000000.5 -C 0,2-3");
    save_command_line_seed(1002, "-a -m 1.5M --call-graph dwarf,512 --duration 2min -e cycles:u");
    save_command_line_seed(1001, "-p 1,2 -G /a/b --symbols f<a,b>,g --percent-limit 1.5% -m 5ms");
}

// The first byte picks the reader, and a bar ends each file.
static void save_proc_seeds() {
    static const char *const texts[] = {
        "2Tgid:\t1\nUid:\t0 0 0 7\nGid:\t0 0 0 8\nGroups:\t4 5\nNStgid:\t1 9\nCapEff:\t1f\n|"
        "1 (a) b) S 0 1 1 0 -1 4194560 1 2 3 4 5 6 7 8 20 0 1 0 30 1 2\n|"
        "[<0>] do_nanosleep+0x5b/0x170\n|230 0x0 0x7ffd10 0x7f1234\n|"
        "400000-401000 r-xp 00001000 08:01 12   /bin/a b\n7f0000-7f1000 rwxp 00000000 00:00 0\n|",
        "330 25 0:26 / /sys/fs/cgroup/a\\040b rw shared:4 - cgroup2 cgroup2 rw\n"
        "31 25 0:27 /../x /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu,cpuacct\n|",
        "4ffffffff81000000 T _stext\nffffffff81000000 T _text\nffffffff82000000 T _etext\n|"
        "crypt 4096 1 a,b, Live 0xffffffffc0000000\n|",
        "5-1\n|5000\n|100000\n|7\n8\n|3:cpu:/limited\n2:perf_event:/a\n|7\n|"
        "nr_periods 2\nnr_throttled 1\nthrottled_time 5\n|-1\n|6000\n|100000\n|"
        "nr_periods 3\nnr_throttled 2\nthrottled_time 9\n|",
        "6max 100000\n|5000 100000\n|7\n|0::/a\n|7\n|nr_periods 2\nthrottled_usec 5\n|"};
    for (unsigned i = 0; i < ARRAY_SIZE(texts); i++) {
        AUTO_BUFFER seed = {};
        for (const char *c = texts[i]; *c; c++)
            buffer_append(&seed, *c == '|' ? "" : c, 1);
        save_seed("proc", i, &seed);
    }
}

int main() {
    save_proc_seeds();
    save_views_seeds();
    save_command_line_seeds();
    save_bytes("seeds/fuzz_unwind/vdso", running_vdso());
    save_names_seeds();
    save_bytes("seeds/fuzz_elf/vdso", running_vdso());
    save_bytes("seeds/fuzz_elf/program", span_of_file("/bin/true"));
    for (unsigned i = 0; i < 2; i++) {
        struct example_form form = {2, .big_endian = i};
        save_perf_data_seeds(form, i);
        save_cgz_seeds(form, i);
        save_records_seed(form, i);
    }
    AUTO_BUFFER split = {};
    example_split_cgz(&split);
    save_seed("cgz", 2, &split);
    AUTO_BUFFER facts = {};
    for (enum fact_kind kind = FACT_PROPERTY; kind < FACT_KIND_COUNT; kind++)
        fact_encode(&(struct fact){kind}, &facts);
    save_seed("facts", 0, &facts);
    return 0;
}
