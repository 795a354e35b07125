// cganalyze's options, and so the parsers of all typed values. Words are lines.
#include "analyzer/options.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    AUTO_FREE char *text = string_format("cganalyze\n%.*s", (int)size, size ? (char *)bytes : "");
    // The C library takes exponential time over some repetitions in a regular expression.
    if (strstr(text, "\n--f") || strstr(text, "\n--ig"))
        text[strcspn(text, "{+*")] = 0;
    AUTO_VECTOR VECTOR(char *) words = {0};
    for (char *rest = text; !words.count || *vector_last(&words);)
        vector_push(&words, strsep(&rest, "\n"));
    CLEANUP(settings_deinit) struct settings settings;
    settings_init(&settings);
    struct error *error =
        parse_settings((int)words.count - 1, words.items, &settings, &(bool){false});
    if (error && !error->wrong_call)
        abort();
    error_destroy(error);
    return 0;
}
