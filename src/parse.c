#include "src/parse.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <strings.h>

#include "src/buffer.h"

#define SPACES " \t\r\n"
#define LONGEST_COMPARED_WORD 64

struct unit {
    const char *spellings;
    uint64_t factor;
};

static const char *skip_spaces(const char *text) {
    return text + strspn(text, SPACES);
}

static char *trimmed_copy(const char *text, size_t length) {
    while (length && isspace((unsigned char)*text))
        text++, length--;
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return must_have(strndup(text, length));
}

bool has_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool has_suffix(const char *text, const char *suffix) {
    size_t length = strlen(text);
    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

struct error *parse_number(const char *text, uint64_t largest, uint64_t *number) {
    const char *digits = skip_spaces(text);
    char *end;
    errno = 0;
    *number = strtoull(digits, &end, 10);
    if (!isdigit((unsigned char)*digits) || *skip_spaces(end))
        return error_wrong_call("'%s' is not a whole number", text);
    if (errno || *number > largest)
        return error_wrong_call("'%s' is above the limit of %" PRIu64, text, largest);
    return nullptr;
}

bool parse_decimal(const char *text, uint64_t unit, uint64_t *number, const char **rest) {
    __uint128_t whole = 0;
    uint64_t fraction = 0;
    uint64_t scale = 1;
    size_t digits = 0;
    for (text = skip_spaces(text); isdigit((unsigned char)*text); text++, digits++)
        if ((whole = whole * 10 + (unsigned)(*text - '0')) > UINT64_MAX)
            return false;
    if (*text == '.') {
        for (text++; isdigit((unsigned char)*text); text++, digits++) {
            if (scale > UINT64_MAX / 10)
                continue;
            fraction = fraction * 10 + (unsigned)(*text - '0');
            scale *= 10;
        }
    }
    __uint128_t value = whole * unit + ((__uint128_t)fraction * unit + scale - 1) / scale;
    *number = (uint64_t)value;
    *rest = skip_spaces(text);
    return digits && value <= UINT64_MAX;
}

static bool parse_quantity(const char *text, uint64_t default_factor, const struct unit *units,
                           size_t unit_count, uint64_t *quantity) {
    const char *rest;
    if (!parse_decimal(text, 1, quantity, &rest))
        return false;
    if (!*rest)
        return parse_decimal(text, default_factor, quantity, &rest);
    AUTO_FREE char *name = trimmed_copy(rest, strlen(rest));
    AUTO_FREE char *word = string_format(" %s ", name);
    for (size_t i = 0; i < unit_count; i++)
        if (strcasestr(units[i].spellings, word))
            return parse_decimal(text, units[i].factor, quantity, &rest);
    return false;
}

struct error *parse_size(const char *text, uint64_t *bytes) {
    static const struct unit units[] = {{" b ", 1},
                                        {" k kb kib ", KIB},
                                        {" m mb mib ", MIB},
                                        {" g gb gib ", (uint64_t)MIB * KIB},
                                        {" t tb tib ", (uint64_t)MIB * MIB}};
    if (parse_quantity(text, 1, units, ARRAY_SIZE(units), bytes))
        return nullptr;
    return error_wrong_call("'%s' is not a size such as 512K, 64M or 2G", text);
}

struct error *parse_duration(const char *text, uint64_t default_unit_ns, uint64_t *ns) {
    static const struct unit units[] = {{" ns nsec ", 1},
                                        {" us usec µs μs ", NS_PER_US},
                                        {" ms msec ", NS_PER_MS},
                                        {" s sec secs second seconds ", NS_PER_SECOND},
                                        {" m min mins minute minutes ", 60 * NS_PER_SECOND},
                                        {" h hour hours ", 3600 * NS_PER_SECOND}};
    if (parse_quantity(text, default_unit_ns, units, ARRAY_SIZE(units), ns))
        return nullptr;
    return error_wrong_call("'%s' is not a length of time such as 2.5s, 100ms or 50us", text);
}

// An operator's name, such as operator<<, opens a bracket that never closes.
static size_t item_length(const char *text) {
    int depth = 0;
    for (size_t i = 0; text[i]; i++) {
        if (text[i] == ',' && depth <= 0)
            return i;
        depth += (text[i] == '<' || text[i] == '(') - (text[i] == '>' || text[i] == ')');
    }
    return depth > 0 ? strcspn(text, ",") : strlen(text);
}

void split_list(const char *text, string_vector *items) {
    while (*text) {
        size_t length = item_length(text);
        char *item = trimmed_copy(text, length);
        if (*item)
            vector_push(items, item);
        else
            free(item);
        text += length + (text[length] == ',');
    }
}

struct error *parse_id_list(const char *text, u32_vector *ids) {
    AUTO_FREE char *copy = string_copy(text);
    size_t before = ids->count;
    char *rest = copy;
    for (char *word; (word = strtok_r(rest, "," SPACES, &rest));) {
        uint64_t id;
        RETURN_IF_ERROR(parse_number(word, INT32_MAX, &id));
        vector_push(ids, (uint32_t)id);
    }
    return ids->count > before ? nullptr : error_wrong_call("the list of ids is empty");
}

struct error *parse_cpu_list(const char *text, u32_vector *cpus) {
    CLEANUP(string_vector_deinit) string_vector ranges = {};
    split_list(text, &ranges);
    vector_for_each (range, &ranges) {
        char *dash = **range == '-' ? nullptr : strchr(*range, '-');
        if (dash)
            *dash = 0;
        uint64_t first, last;
        RETURN_IF_ERROR(parse_number(*range, MAX_CPUS - 1, &first));
        RETURN_IF_ERROR(parse_number(dash ? dash + 1 : *range, MAX_CPUS - 1, &last));
        if (last < first)
            return error_wrong_call("the range %" PRIu64 "-%" PRIu64 " runs backwards", first,
                                    last);
        if (cpus->count + last - first >= MAX_CPUS)
            return error_wrong_call("the list has more than the limit of %d CPUs", MAX_CPUS);
        for (uint64_t cpu = first; cpu <= last; cpu++)
            vector_push(cpus, (uint32_t)cpu);
    }
    return ranges.count ? nullptr : error_wrong_call("the list of CPUs is empty");
}

static const char *row_name(const void *rows, size_t row_size, size_t index) {
    return *(const char *const *)((const char *)rows + index * row_size);
}

static size_t edit_distance(const char *a, const char *b) {
    size_t length = strnlen(b, LONGEST_COMPARED_WORD);
    size_t costs[LONGEST_COMPARED_WORD + 1];
    for (size_t j = 0; j <= length; j++)
        costs[j] = j;
    for (; *a; a++) {
        size_t diagonal = costs[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replace = diagonal + (*a != b[j - 1]);
            diagonal = costs[j];
            costs[j] = min_u64(replace, min_u64(costs[j], costs[j - 1]) + 1);
        }
    }
    return costs[length];
}

const char *nearest_name(const char *word, const void *rows, size_t count, size_t row_size) {
    const char *nearest = nullptr;
    size_t best = max_u64(2, strlen(word) / 3) + 1;
    for (size_t i = 0; i < count; i++) {
        const char *name = row_name(rows, row_size, i);
        size_t distance = name ? edit_distance(name, word) : SIZE_MAX;
        if (distance < best && distance < strlen(word))
            best = distance, nearest = name;
    }
    return nearest;
}

struct error *parse_choice_among(const char *what, const char *word, const void *rows, size_t count,
                                 size_t row_size, size_t *index) {
    AUTO_FREE char *wanted = trimmed_copy(word, strlen(word));
    CLEANUP(buffer_deinit) struct buffer all = {};
    for (*index = 0; *index < count; ++*index) {
        const char *name = row_name(rows, row_size, *index);
        if (name && strcasecmp(name, wanted) == 0)
            return nullptr;
        if (name)
            buffer_format(&all, "%s%s", all.size ? ", " : "", name);
    }
    const char *nearest = nearest_name(wanted, rows, count, row_size);
    if (nearest)
        return error_wrong_call("unknown %s '%s'; did you mean '%s'?", what, word, nearest);
    return error_wrong_call("unknown %s '%s'; choose from %s", what, word, buffer_string(&all));
}
