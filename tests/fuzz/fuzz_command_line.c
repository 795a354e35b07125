// The options of both programs, and so the parsers of all typed values. Words are lines.
#include "analyzer/options.h"
#include "recorder/events/spec.h"
#include "recorder/options.h"
#include "tests/fuzz/fuzz.h"

static void parse_as_cganalyze(int count, char **words) {
    CLEANUP(settings_deinit) struct settings settings;
    settings_init(&settings);
    struct error *error = parse_settings(count, words, &settings, &(bool){false});
    if (error && !error->wrong_call)
        abort();
    error_destroy(error);
}

static void parse_as_cgrec(int count, char **words) {
    CLEANUP(recorder_settings_deinit) struct recorder_settings settings;
    error_destroy(recorder_settings_init(&settings, count, words));
    CLEANUP(tracefs_deinit) struct tracefs out_of_reach = {.fd = -1, .tried = true};
    error_destroy(event_spec_parse(words[count - 1], &out_of_reach, &(struct perf_event_attr){}));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    AUTO_FREE char *text = string_format("program\n%.*s", (int)size, size ? (char *)bytes : "");
    // The C library takes exponential time over some repetitions in a regular expression.
    if (strstr(text, "\n--f") || strstr(text, "\n--ig"))
        text[strcspn(text, "{+*")] = 0;
    AUTO_VECTOR VECTOR(char *) words = {};
    for (char *rest = text; !words.count || *vector_last(&words);)
        vector_push(&words, strsep(&rest, "\n"));
    parse_as_cganalyze((int)words.count - 1, words.items);
    parse_as_cgrec((int)words.count - 1, words.items);
    return 0;
}
