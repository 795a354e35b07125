#include "analyzer/output/values.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "src/escape.h"

struct short_text grouped_number(uint64_t number) {
    char digits[24];
    int count = snprintf(digits, sizeof digits, "%" PRIu64, number);
    struct short_text result = {0};
    for (int i = 0, length = 0; i < count; i++) {
        if (i && (count - i) % 3 == 0)
            result.text[length++] = ',';
        result.text[length++] = digits[i];
    }
    return result;
}

struct short_text readable_duration(uint64_t ns) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double amount = (double)ns;
    size_t unit = 0;
    for (; amount >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
        amount /= 1000;
    int decimals = !unit || amount >= 99.95 ? 0 : amount >= 9.995 ? 1 : 2;
    struct short_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", decimals, amount, units[unit]);
    return result;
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

// printf takes a quarter of the time that a long report is written in, so it gets only the close
// calls.
struct short_text percent_text(double percent, bool with_sign) {
    struct short_text result = {0};
    unsigned hundredths = percent >= 0 && percent < 99 ? (unsigned)(percent * 100 + 0.4999) : 0;
    if (fabs(percent * 100 - hundredths) < 0.499) {
        char digits[] = {(char)('0' + hundredths / 1000),
                         (char)('0' + hundredths / 100 % 10),
                         '.',
                         (char)('0' + hundredths / 10 % 10),
                         (char)('0' + hundredths % 10),
                         with_sign ? '%' : 0,
                         0};
        memcpy(result.text, digits + (hundredths < 1000), sizeof digits - 1);
    } else {
        snprintf(result.text, sizeof result.text, with_sign ? "%.2f%%" : "%.2f", percent);
    }
    return result;
}
