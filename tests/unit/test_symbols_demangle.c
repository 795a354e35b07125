#include "analyzer/symbols/demangle.h"
#include "tests/support/testing.h"

static const char *shown(const char *symbol) {
    CLEANUP(buffer_deinit) struct buffer name = {};
    demangle_elf_symbol(symbol, &name);
    return arena_copy_string(test_arena(), buffer_string(&name), name.size);
}

static void names_lose_parameters_hashes_and_versions(void **state) {
    static const char *const cases[][2] = {
        {"_ZN12_GLOBAL__N_13hotEi", "(anonymous namespace)::hot"},
        {"_ZNSt6vectorIiSaIiEE9push_backERKi.isra.0",
         "std::vector<int, std::allocator<int> >::push_back"},
        {"_ZdlPv@plt", "operator delete@plt"},
        {"_Znwm@@GLIBCXX_3.4", "operator new"},
        {"sem_wait@@GLIBC_2.34", "sem_wait"},
        {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
        {"_ZN4core3fmt5write17h0123456789abcdefE.llvm.123", "core::fmt::write"},
        {"_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE",
         "core::ptr::drop_in_place<u8>"},
        {"_RINvCs1234_4demo3hotAmj7_EB2_", "demo::hot::<[u32; 7]>"},
        {"_RNvCs1234_4demo3hot.llvm.123", "demo::hot"},
        {"_Zbroken", "_Zbroken"},
        {"_Rb_tree", "_Rb_tree"},
        {"example.com/a@v2/b.Run", "example.com/a@v2/b.Run"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_string_equal(shown(cases[i][0]), cases[i][1]);
}

static const char *repeated(const char *before, const char *part, int times, const char *after) {
    CLEANUP(buffer_deinit) struct buffer text = {};
    while (times--)
        buffer_append_string(&text, part);
    return arena_format(test_arena(), "%s%s%s", before, buffer_string(&text), after);
}

static void very_long_names_are_whole(void **state) {
    assert_string_equal(shown(repeated("_Z3hotIJ", "10long_types", 600, "1xEEvv")),
                        repeated("hot<", "long_types, ", 600, "x>"));
    assert_string_equal(shown(repeated("_RINvC4demo3hot", "NtC4demo4Type", 2000, "hE")),
                        repeated("demo::hot::<", "demo::Type, ", 2000, "u8>"));
}

static void names_that_explode_are_cut(void **state) {
    // Each argument is a pair of the one before it.
    CLEANUP(buffer_deinit) struct buffer name = {};
    buffer_append_string(&name, "_Z1fI1pIiiE");
    for (const char *previous = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *previous; previous++)
        buffer_format(&name, "S0_IS%c_S%c_E", *previous, *previous);
    buffer_append_string(&name, "Evv");
    assert_in_range(strlen(shown(buffer_string(&name))), 100 * KIB, MIB);
    const char *deep = repeated("_Z1fI", "P", 16000, "iEvv");
    assert_string_equal(shown(deep), deep);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_lose_parameters_hashes_and_versions),
        cmocka_unit_test(very_long_names_are_whole),
        cmocka_unit_test(names_that_explode_are_cut),
    };
    return RUN_TESTS(tests);
}
