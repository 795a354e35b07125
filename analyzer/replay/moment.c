#include "analyzer/replay/moment.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#include "src/parse.h"

#define DIGITS "0123456789"
#define NS_PER_DAY (86400 * NS_PER_SECOND)
// No trace lasts this long, and none was recorded this early: 2001.
#define FIRST_EPOCH_SECOND UINT64_C(1000000000)

// The nanoseconds that the last digit of a number of seconds stands for.
static uint64_t resolution_of(const char *seconds) {
    const char *point = seconds + strspn(seconds, DIGITS);
    uint64_t resolution = NS_PER_SECOND;
    for (size_t digits = *point == '.' ? strspn(point + 1, DIGITS) : 0; digits; digits--)
        resolution = max_u64(1, resolution / 10);
    return resolution;
}

// Sets the hour and the minute of `date`, and the rest in `ns`. Returns what follows, or NULL.
static const char *parse_clock(const char *text, struct tm *date, uint64_t *ns,
                               uint64_t *resolution) {
    const char *rest = strptime(text, "%H:%M", date);
    *ns = 0;
    *resolution = 60 * NS_PER_SECOND;
    if (!rest || *rest != ':')
        return rest;
    *resolution = resolution_of(rest + 1);
    return parse_decimal(rest + 1, NS_PER_SECOND, ns, &rest) && *ns <= 61 * NS_PER_SECOND ? rest
                                                                                          : nullptr;
}

static bool parse_time_of_day(const char *text, uint64_t *ns, uint64_t *resolution) {
    struct tm date = {};
    const char *rest = parse_clock(text, &date, ns, resolution);
    *ns += (uint64_t)(date.tm_hour * 60 + date.tm_min) * 60 * NS_PER_SECOND;
    return rest && !*rest;
}

static bool parse_date(const char *text, uint64_t *epoch_ns, uint64_t *resolution) {
    struct tm date = {.tm_isdst = -1};
    const char *rest = strptime(text, "%Y-%m-%d", &date);
    uint64_t ns;
    if (!rest || !*rest || !strchr("Tt ", *rest) ||
        !(rest = parse_clock(rest + 1, &date, &ns, resolution)))
        return false;
    rest += strspn(rest, " ");
    struct tm zone = {};
    bool local = !*rest;
    if (!local && strcasecmp(rest, "UTC") != 0 && strcasecmp(rest, "GMT") != 0 &&
        strcasecmp(rest, "Z") != 0 && (!(rest = strptime(rest, "%z", &zone)) || *rest))
        return false;
    time_t seconds = local ? mktime(&date) : timegm(&date) - zone.tm_gmtoff;
    *epoch_ns = (uint64_t)seconds * NS_PER_SECOND + ns;
    return seconds >= 0 && (uint64_t)seconds < UINT64_MAX / NS_PER_SECOND - 61;
}

static struct error *parse_moment(char *text, struct moment *moment, uint64_t *resolution) {
    text += strspn(text, " ");
    for (size_t length = strlen(text); length && text[length - 1] == ' '; length--)
        text[length - 1] = 0;
    *moment = (struct moment){MOMENT_OPEN};
    if (!*text)
        return nullptr;
    moment->kind = MOMENT_WALL_CLOCK;
    if (parse_date(text, &moment->ns, resolution))
        return nullptr;
    if (parse_time_of_day(text, &moment->ns, resolution)) {
        moment->kind = MOMENT_OF_DAY;
        return nullptr;
    }
    text += *text == '@'; // As date and journalctl mark epoch seconds.
    struct error *error = parse_duration(text, NS_PER_SECOND, &moment->ns);
    if (error) {
        error_destroy(error);
        return error_wrong_call(
            "'%s' is not a time: give seconds from the start, epoch seconds, 12:00:05, or "
            "a date such as 2030-01-31T12:00:05.25Z",
            text);
    }
    *resolution = has_suffix(text, "ms") ? resolution_of(text) / 1000 : resolution_of(text);
    if (moment->ns < FIRST_EPOCH_SECOND * NS_PER_SECOND)
        moment->kind = MOMENT_FROM_START;
    return nullptr;
}

// ISO 8601 allows a decimal comma, and many logs use it: 12:00:05,250.
static void replace_decimal_commas(char *text) {
    for (char *comma = text; (comma = strchr(comma, ',')); comma++) {
        size_t digits = strspn(comma + 1, DIGITS);
        if (comma - text >= 6 && comma[-3] == ':' && comma[-6] == ':' && digits &&
            digits % 3 == 0 && comma[1 + digits] != '.')
            *comma = '.';
    }
}

struct error *time_filter_parse(const char *text, struct time_filter *filter) {
    AUTO_FREE char *copy = string_copy(text);
    replace_decimal_commas(copy);
    char *comma = strchr(copy, ',');
    filter->is_lone = !comma;
    if (comma)
        *comma = 0;
    uint64_t resolution = 0;
    RETURN_IF_ERROR(parse_moment(copy, &filter->from, &resolution));
    filter->to = (struct moment){filter->from.kind, filter->from.ns + max_u64(1, resolution)};
    if (comma)
        RETURN_IF_ERROR(parse_moment(comma + 1, &filter->to, &resolution));
    if (!time_filter_is_set(filter))
        return error_wrong_call("'%s' names no time", text);
    if (filter->from.kind == filter->to.kind && filter->to.kind != MOMENT_OF_DAY &&
        filter->to.ns <= filter->from.ns)
        return error_wrong_call("'%s' does not end after it begins", text);
    return nullptr;
}

uint64_t nearest_time_of_day(uint64_t ns_of_day, uint64_t epoch_ns) {
    struct tm date = {};
    localtime_r(&(time_t){(time_t)(epoch_ns / NS_PER_SECOND)}, &date);
    uint64_t shown = (epoch_ns + (uint64_t)date.tm_gmtoff * NS_PER_SECOND) % NS_PER_DAY;
    uint64_t ahead = (ns_of_day + NS_PER_DAY - shown) % NS_PER_DAY;
    return epoch_ns + ahead - (ahead > NS_PER_DAY / 2 ? NS_PER_DAY : 0);
}

void format_wall_clock(uint64_t epoch_ns, char text[WALL_CLOCK_TEXT_SIZE]) {
    time_t seconds = (time_t)(epoch_ns / NS_PER_SECOND);
    struct tm date;
    char pattern[WALL_CLOCK_TEXT_SIZE];
    snprintf(pattern, sizeof pattern, "%%FT%%T.%06u%%z",
             (unsigned)(epoch_ns % NS_PER_SECOND / NS_PER_US));
    if (!localtime_r(&seconds, &date) || !strftime(text, WALL_CLOCK_TEXT_SIZE, pattern, &date))
        *text = 0;
}
