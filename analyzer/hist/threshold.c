#include "analyzer/hist/threshold.h"

#include <string.h>

#include "src/parse.h"

struct error *threshold_parse(const char *text, struct threshold *threshold) {
    const char *rest;
    if (parse_decimal(text, ONE_PERCENT, &threshold->billionths, &rest) &&
        !rest[strspn(rest, "% ")] && threshold->billionths <= 100 * ONE_PERCENT)
        return nullptr;
    return error_wrong_call("'%s' is not a percentage from 0 to 100", text);
}
