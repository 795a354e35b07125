// Built without a C library too, for any machine. `hot` spends its time on one line.
#define KEPT __attribute__((noinline, used))
#define EIGHT_TIMES(statement)                                                                     \
    statement statement statement statement statement statement statement statement

volatile unsigned long sink;

static inline __attribute__((always_inline)) void stir(unsigned long value) {
    sink = sink * 31 + value;
}

KEPT void helper(void) {
    EIGHT_TIMES(sink ^= 5;)
}

KEPT void mixed(unsigned long value) {
    stir(value);
    helper();
    EIGHT_TIMES(sink += 3;)
    EIGHT_TIMES(sink -= 7;)
}

KEPT void hot(unsigned long rounds) {
    EIGHT_TIMES(sink += 3;)
    // clang-format off
    for (unsigned long i = 0; i < rounds; i++) sink = sink * 33 + i;
    // clang-format on
    EIGHT_TIMES(sink -= 7;)
}

int main(void) {
    mixed(1);
    hot(200000000);
    return 0;
}
