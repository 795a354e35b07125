// Single values, as each format spells them.
#pragma once

#include "src/buffer.h"

// A short text that lasts to the end of the expression that made it.
struct short_text {
    char text[32];
};

// 1,234,567
struct short_text grouped_number(uint64_t number);
// As "%.*f%s" prints it. The unit has at most a few characters.
struct short_text decimal_text(double number, int decimals, const char *unit);
// 950 ns, 12.3 us, 4.56 ms, 7.89 s
struct short_text readable_duration(uint64_t ns);

static inline struct short_text percent_text(double percent, bool with_sign) {
    return decimal_text(percent, 2, with_sign ? "%" : "");
}

// 0 where there is no whole.
static inline double percent_of(uint64_t part, uint64_t whole) {
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

// Not finite without a divisor, which a table shows as no value.
static inline double ratio_of(uint64_t dividend, uint64_t divisor) {
    return divisor ? (double)dividend / (double)divisor : __builtin_nan("");
}

// Quoted where RFC 4180 asks for it, and with an apostrophe before what a spreadsheet would run.
void append_csv_text(struct buffer *out, const char *text);
// With its quotes. It is also safe inside an HTML script element.
void append_json_string(struct buffer *out, const char *text);
