// The same recording in every form that perf.data has must read the same.
#include <fcntl.h>
#include <unistd.h>

#include "formats/event_names.h"
#include "formats/sample.h"
#include "src/file.h"
#include "tests/support/example_perf_data.h"
#include "tests/support/trace_checks.h"

#define SAMPLES 50

static struct trace *example_trace(struct example_form form) {
    AUTO_BUFFER file = {};
    example_perf_data(form, &file);
    return trace_of_bytes(&file);
}

static void assert_described(const struct trace *trace) {
    assert_int_equal(trace->events.list.count, 2);
    const struct event *events = trace->events.list.items;
    assert_string_equal(events[0].name, "first");
    assert_string_equal(events[1].name, "second");
    assert_int_equal(events[0].attr.precise_ip, 2);
    assert_int_equal(events[1].leader, 0);
    assert_int_equal(events[1].flags, EVENT_PROFILED | EVENT_CPU_WIDE);
    assert_string_equal(trace_property(trace, "hostname"), "host");
    assert_string_equal(trace_property(trace, "kernel"), "6.1.0");
    assert_string_equal(trace_property(trace, "arch"), "s390x");
    assert_string_equal(trace_property(trace, "cpus"), "0-3");
    assert_string_equal(trace_property(trace, "recorder"), "perf 6.1");
    assert_string_equal(trace_property(trace, "command"), "perf record -ga");
    const struct fact *fact = trace_fact(trace, FACT_FILE);
    assert_string_equal(fact->file.path, "[kernel.kallsyms]");
    assert_string_equal(fact->file.build_id, "a0a1a2a3a4a5a6a7a8a9aaabacadaeaf");
    fact = trace_fact(trace, FACT_TRACEPOINT);
    assert_int_equal(fact->tracepoint.id, 77);
    assert_string_equal(fact->tracepoint.system, "demo");
    assert_contains(fact->tracepoint.format, "field:int n;");
    fact = trace_fact(trace, FACT_WALL_CLOCK);
    assert_int_equal(fact->time, 900);
    assert_int_equal(fact->wall_clock.epoch_ns, 1700000000 * NS_PER_SECOND);
}

static void every_form_reads_the_same(void **state) {
    static const uint32_t compressions[] = {0, 81, 83}, attr_sizes[] = {96, 128, 144, 304};
    struct trace_contents expected = example_contents(SAMPLES);
    for (unsigned i = 0; i < 8 * 3 * 4; i++) {
        AUTO_TRACE trace = example_trace((struct example_form){
            SAMPLES, .big_endian = i & 1, .short_longs = i & 2, .pipe = i & 4,
            .compression = compressions[i / 8 % 3], .attr_size = attr_sizes[i / 24]});
        assert_whole(trace, expected);
        assert_described(trace);
        assert_string_equal(notes_text(trace->notes), "");
    }
}

// Otherwise the example and the reader could share a misunderstanding.
static void perf_agrees_about_the_other_byte_order(void **state) {
    skip_without_program("perf");
    AUTO_BUFFER file = {};
    example_perf_data((struct example_form){2, .big_endian = !HOST_IS_BIG_ENDIAN, .classic = true},
                      &file);
    save_bytes("other.data", buffer_span(&file));
    const char *dump =
        run_ok("timeout 20 perf report --no-inline --stdio --sort comm -D -i other.data");
    assert_contains(dump, "4660/4661: 0x400010 period: 250");
    assert_contains(dump, "0000000000400001 -> 0000000000400002 300 cycles M");
    assert_contains(run_ok("timeout 20 perf evlist -v -i other.data"), "sample_id_all: 1");
}

static void the_first_attrs_are_extended_with_zeroes(void **state) {
    for (uint32_t size = 64; size <= 80; size += 8) {
        AUTO_TRACE trace =
            example_trace((struct example_form){SAMPLES, .attr_size = size, .pipe = size == 72});
        assert_described(trace);
        assert_int_equal(trace->events.list.items[0].attr.sample_regs_user, 0);
        assert_int_equal(read_contents(trace).weight, SAMPLES * EXAMPLE_PERIOD);
    }
}

static void names_and_groups_are_worked_out_if_missing(void **state) {
    AUTO_TRACE trace = example_trace((struct example_form){SAMPLES, .nameless = true});
    assert_string_equal(trace->events.list.items[0].name, "cpu-clock:pp");
    assert_string_equal(trace->events.list.items[1].name, "demo:tick");
    assert_int_equal(trace->events.list.items[1].leader, 0);
    assert_true(trace->events.list.items[1].flags & EVENT_PROFILED);

    static const struct {
        struct perf_event_attr attr;
        const char *name;
    } cases[] = {
        {{PERF_TYPE_HARDWARE, .config = 1, .exclude_kernel = 1, .exclude_hv = 1}, "instructions:u"},
        {{PERF_TYPE_HW_CACHE, .config = 0x10002}, "LLC-load-misses:HG"},
        {{PERF_TYPE_RAW, .config = 0x1c4, .exclude_guest = 1}, "r1c4"},
        {{9, .config = 16, .exclude_guest = 1}, "pmu9/config=0x10/"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        AUTO_FREE char *name = event_usual_name(&cases[i].attr);
        assert_string_equal(name, cases[i].name);
    }
}

static void a_killed_recorder_leaves_its_records(void **state) {
    AUTO_TRACE trace = example_trace((struct example_form){7, .killed = true});
    assert_contains(notes_text(trace->damage), "killed");
    assert_int_equal(read_contents(trace).hash, example_contents(7).hash);
    assert_int_equal(trace->complete_until, EXAMPLE_TIME(3));

    AUTO_TRACE packed = example_trace((struct example_form){7, .killed = true, .compression = 81});
    assert_contains(notes_text(packed->damage), "killed");
    assert_int_equal(read_contents(packed).samples, 7);
}

static void a_hardware_trace_is_skipped_with_a_note(void **state) {
    struct emitter extra = {.big_endian = true};
    size_t start = emit_header(&extra, 71, 0);
    emit(&extra, 8, 1000);
    buffer_repeat(&extra.out, 0, 32);
    emit_size(&extra, start);
    buffer_repeat(&extra.out, 0x5a, 1000);
    AUTO_TRACE trace = example_trace(
        (struct example_form){SAMPLES, .big_endian = true, .extra = buffer_span(&extra.out)});
    buffer_deinit(&extra.out);
    assert_whole(trace, example_contents(SAMPLES));
    assert_contains(notes_text(trace->notes), "hardware trace is skipped");
}

static void tool_records_refine_the_description(void **state) {
    struct emitter extra = {};
    size_t start = emit_header(&extra, 74, 0); // A CPU mask of one 32-bit word.
    emit(&extra, 6, 1 | 1 << 16 | UINT64_C(4) << 32);
    emit(&extra, 4, 0x10f);
    emit_size(&extra, start);
    start = emit_header(&extra, 78, 0); // A new name.
    emit(&extra, 8, 2);
    emit(&extra, 8, 22);
    emit_text(&extra, "renamed");
    emit_size(&extra, start);
    start = emit_header(&extra, 73, 0); // One thread, so not all CPUs after all.
    emit(&extra, 8, 1);
    emit(&extra, 8, 1234);
    emit_text(&extra, "its own name");
    emit_size(&extra, start);
    emit_size(&extra, emit_header(&extra, 200, 0));
    buffer_append_string(&extra.out, "[ perf record: Woken up 1 times to write data ]\n");
    AUTO_TRACE trace = example_trace(
        (struct example_form){SAMPLES, .pipe = true, .extra = buffer_span(&extra.out)});
    buffer_deinit(&extra.out);
    assert_whole(trace, example_contents(SAMPLES));
    assert_string_equal(trace_property(trace, "cpus"), "0-3,8");
    assert_string_equal(trace->events.list.items[1].name, "renamed");
    assert_int_equal(trace->events.list.items[0].flags, EVENT_PROFILED);
}

static void emit_in_parts(struct emitter *emitter, struct span record) {
    for (struct cursor rest = cursor_over(record); rest.left;) {
        struct span part = cursor_take(&rest, min_u64(rest.left, 65527));
        size_t start = emit_header(emitter, 32772, 0);
        buffer_append(&emitter->out, part.bytes, part.size);
        emit_size(emitter, start);
    }
    emit_size(emitter, emit_header(emitter, 32773, 0));
}

static void simpleperf_has_names_ids_and_kallsyms_of_its_own(void **state) {
    AUTO_BUFFER kallsyms = {};
    for (unsigned i = 0; i < 5000; i++)
        buffer_format(&kallsyms, "ffffffff8100%04x T function_%u\n", i, i);
    struct emitter symbols = {}, extra = {};
    emit_header(&symbols, 32769, (uint16_t)((kallsyms.size + 12) >> 16));
    emit(&symbols, 4, kallsyms.size);
    buffer_append(&symbols.out, kallsyms.bytes, kallsyms.size);
    emit_size(&symbols, 0);
    static const char meta[] = "simpleperf_version\0001.x\0event_type_info\0a,1,0\nb:c,2,77";
    for (int split = 0; split < 2; split++) {
        extra.out.size = 0;
        if (split)
            emit_in_parts(&extra, buffer_span(&symbols.out));
        else
            buffer_append(&extra.out, symbols.out.bytes, symbols.out.size);
        size_t start = emit_header(&extra, 32774, 0);
        emit(&extra, 8, 1);
        emit(&extra, 8, 1);
        emit(&extra, 8, 33);
        emit_size(&extra, start);
        AUTO_TRACE trace = example_trace(
            (struct example_form){SAMPLES, .nameless = true, .extra = buffer_span(&extra.out),
                                  .meta_info = {(const uint8_t *)meta, sizeof meta}});
        assert_int_equal(read_contents(trace).samples, SAMPLES);
        assert_string_equal(notes_text(trace->damage), "");
        assert_string_equal(trace_property(trace, "recorder"), "simpleperf 1.x");
        assert_string_equal(event_by_id(&trace->events, 33)->name, "b:c");
        AUTO_BUFFER blob = {};
        assert_true(trace_read_blob(trace, trace_fact(trace, FACT_FILE)->file.blob, &blob));
        assert_string_equal(buffer_string(&blob), buffer_string(&kallsyms));
    }
    buffer_deinit(&symbols.out);
    buffer_deinit(&extra.out);
}

static void a_fifo_is_spooled_and_leaves_no_file(void **state) {
    AUTO_BUFFER file = {};
    example_perf_data((struct example_form){5000}, &file);
    save_bytes("piped.data", buffer_span(&file));
    run_ok("mkdir spool; mkfifo fifo; timeout 20 sh -c 'cat piped.data >fifo' &>/dev/null &");
    setenv("TMPDIR", "spool", 1);
    AUTO_TRACE trace = trace_of_path("fifo");
    assert_whole(trace, example_contents(5000));
    assert_described(trace);
    run_ok("rmdir spool");
    example_perf_data((struct example_form){SAMPLES, .compression = 81}, &file);
    assert_refused(&file, "cannot keep a temporary copy in spool");
    unsetenv("TMPDIR");
}

static void standard_input_is_read_from_where_it_stands(void **state) {
    AUTO_BUFFER file = {};
    example_perf_data((struct example_form){SAMPLES, .pipe = true}, &file);
    save_bytes("plain.data", buffer_span(&file));
    run_ok("(printf junk; cat plain.data) >shifted.data");
    for (off_t offset = 0; offset <= 4; offset += 4) {
        AUTO_CLOSE int fd = open(offset ? "shifted.data" : "plain.data", O_RDONLY | O_CLOEXEC);
        assert_int_equal(lseek(fd, offset, SEEK_SET), offset);
        assert_int_equal(dup2(fd, STDIN_FILENO), STDIN_FILENO);
        AUTO_TRACE trace = trace_of_path("-");
        assert_whole(trace, example_contents(SAMPLES));
    }
}

static void a_directory_adds_its_numbered_files(void **state) {
    AUTO_BUFFER file = {};
    struct example_form form = {1};
    example_perf_data(form, &file);
    run_ok("mkdir threads; touch threads/data.1; echo junk >threads/data.old");
    save_bytes("threads/data", buffer_span(&file));
    for (size_t i = 0; i < 2; i++) {
        struct emitter part = {};
        emit_sample(&part, &form, i + 1);
        save_bytes(i ? "threads/data.2" : "threads/data.0", buffer_span(&part.out));
        buffer_deinit(&part.out);
    }
    AUTO_TRACE trace = trace_of_path("threads");
    assert_whole(trace, example_contents(3));
    run_ok("rm threads/data.0");
    AUTO_TRACE partial = trace_of_path("threads");
    assert_contains(notes_text(partial->damage), "are missing");
}

static void what_is_no_trace_is_refused(void **state) {
    static const char *const cases[][2] = {
        {"absent", "absent: cannot open it: No such file"},
        {"/dev/null", "empty"},
        {"/dev/zero", "neither a .cgz trace nor a perf.data"},
        {"/bin/sh", "neither a .cgz trace nor a perf.data"},
        {".", "not one that `perf record` wrote"},
    };
    struct trace *trace;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_fails(trace_open(cases[i][0], WHOLE_SAMPLES, &(struct workers){1}, &trace),
                     cases[i][1]);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_reads_the_same),
        cmocka_unit_test(perf_agrees_about_the_other_byte_order),
        cmocka_unit_test(the_first_attrs_are_extended_with_zeroes),
        cmocka_unit_test(names_and_groups_are_worked_out_if_missing),
        cmocka_unit_test(a_killed_recorder_leaves_its_records),
        cmocka_unit_test(a_hardware_trace_is_skipped_with_a_note),
        cmocka_unit_test(tool_records_refine_the_description),
        cmocka_unit_test(simpleperf_has_names_ids_and_kallsyms_of_its_own),
        cmocka_unit_test(a_fifo_is_spooled_and_leaves_no_file),
        cmocka_unit_test(standard_input_is_read_from_where_it_stands),
        cmocka_unit_test(a_directory_adds_its_numbered_files),
        cmocka_unit_test(what_is_no_trace_is_refused),
    };
    return RUN_TESTS(tests);
}
