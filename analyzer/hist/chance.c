#include "analyzer/hist/chance.h"

#include <math.h>
#include <stdlib.h>

// From here on the normal curve is as good, and the exact sum would have thousands of terms.
#define LARGE_VARIANCE 10000.0
#define NEGLIGIBLE 1e-12

static double log_choose(double n, double k) {
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1);
}

// The chance that `a` has its part or less, given the sum of the parts. It has less than its due,
// so the terms only shrink.
static double lower_tail(struct proportion a, struct proportion b) {
    double term = exp(log_choose(a.whole, a.part) + log_choose(b.whole, b.part) -
                      log_choose(a.whole + b.whole, a.part + b.part));
    double sum = term;
    while (term > sum * NEGLIGIBLE) {
        term *= a.part / (a.whole - a.part + 1) * (b.whole - b.part) / (b.part + 1);
        a.part--;
        b.part++;
        sum += term;
    }
    return sum;
}

double chance_of_difference(struct proportion a, struct proportion b) {
    double all = a.whole + b.whole, parts = a.part + b.part;
    if (a.whole == 0 || b.whole == 0 || parts == 0 || parts == all)
        return 1;
    double excess = a.part - a.whole * parts / all;
    double variance = parts / all * (all - parts) / all * a.whole * b.whole / (all - 1);
    if (variance > LARGE_VARIANCE)
        return fmin(1, erfc((fabs(excess) - 0.5) / sqrt(2 * variance)));
    return fmin(1, 2 * (excess < 0 ? lower_tail(a, b) : lower_tail(b, a)));
}

static int compare_chances(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double highest_telling_chance(double *chances, size_t count, double false_share) {
    qsort(chances, count, sizeof *chances, compare_chances);
    for (size_t rank = count; rank; rank--)
        if (chances[rank - 1] <= false_share * (double)rank / (double)count)
            return chances[rank - 1];
    return -1;
}
