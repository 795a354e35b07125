#include "analyzer/output/values.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "src/escape.h"

struct short_text grouped_number(uint64_t number) {
    uint8_t digits[DECIMAL_ROOM];
    size_t count = (size_t)(put_decimal(digits, number) - digits);
    struct short_text result = {};
    for (size_t i = 0, length = 0; i < count; i++) {
        if (i && (count - i) % 3 == 0)
            result.text[length++] = ',';
        result.text[length++] = (char)digits[i];
    }
    return result;
}

// printf would take most of the time that a long table is written in, so it gets only the close
// calls and the unusual.
struct short_text decimal_text(double number, int decimals, const char *unit) {
    static const double scales[] = {1, 10, 100, 1000};
    struct short_text result = {};
    double scaled = !signbit(number) && number < 1e7 && (size_t)decimals < ARRAY_SIZE(scales)
                        ? number * scales[decimals]
                        : 0.5;
    uint64_t rounded = (uint64_t)(scaled + 0.4999);
    if (fabs(scaled - (double)rounded) >= 0.499) {
        snprintf(result.text, sizeof result.text, "%.*f%s", decimals, number, unit);
        return result;
    }
    uint32_t scale = (uint32_t)scales[decimals];
    char *end = (char *)put_decimal((uint8_t *)result.text, rounded / scale);
    if (decimals)
        *end++ = '.';
    while (scale /= 10)
        *end++ = (char)('0' + rounded / scale % 10);
    stpcpy(end, unit);
    return result;
}

struct short_text readable_duration(uint64_t ns) {
    static const char *const units[] = {" ns", " us", " ms", " s"};
    double amount = (double)ns;
    size_t unit = 0;
    for (; amount >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
        amount /= 1000;
    return decimal_text(amount,
                        !unit || amount >= 99.95 ? 0
                        : amount >= 9.995        ? 1
                                                 : 2,
                        units[unit]);
}

void append_csv_text(struct buffer *out, const char *text) {
    bool quoted = strpbrk(text, ",\"");
    char first = text[strspn(text, " ")];
    if (quoted)
        buffer_append_char(out, '"');
    if (first && strchr("=+-@", first))
        buffer_append_char(out, '\'');
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        AUTO_FREE char *part = must_have(strndup(text, (size_t)(quote - text)));
        escape_for_terminal(out, part);
        buffer_append_string(out, "\"\"");
    }
    escape_for_terminal(out, text);
    if (quoted)
        buffer_append_char(out, '"');
}

static bool is_plain_in_json(char character) {
    return character >= ' ' && character <= '~' && character != '"' && character != '\\' &&
           character != '<';
}

// Returns how many bytes it took. All that is not ASCII is escaped, which leaves no control
// character for a terminal to obey.
static size_t append_json_escape(struct buffer *out, const char *text) {
    uint32_t code_point;
    size_t length = utf8_decode(text, &code_point);
    if (!length)
        buffer_format(out, "\\\\x%02x", (uint8_t)*text);
    else if (*text == '"' || *text == '\\')
        buffer_format(out, "\\%c", *text);
    else if (code_point <= 0xffff)
        buffer_format(out, "\\u%04x", code_point);
    else
        buffer_format(out, "\\u%04x\\u%04x", 0xd800 + ((code_point - 0x10000) >> 10),
                      0xdc00 + (code_point & 0x3ff));
    return length ? length : 1;
}

void append_json_string(struct buffer *out, const char *text) {
    buffer_append_char(out, '"');
    while (*text) {
        size_t plain = 0;
        while (is_plain_in_json(text[plain]))
            plain++;
        buffer_append(out, text, plain);
        text += plain;
        if (*text)
            text += append_json_escape(out, text);
    }
    buffer_append_char(out, '"');
}
