// Installs this build under the scratch folder, and uses it from there.
#include "tests/support/testing.h"

static int install(void **state) {
    return run("cmake --install " BUILD_DIR " --prefix \"$PWD/usr\"").status;
}

static void the_installed_programs_do_the_main_job(void **state) {
    skip_without_perf_events();
    assert_contains(run_ok("usr/bin/cgrec split 0.1 && usr/bin/cganalyze --sort symbol"),
                    "[.] hot\n");
}

static void the_manual_pages_have_every_option(void **state) {
    skip_without_program("man");
    const char *const programs[] = {"cgrec", "cganalyze"};
    for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
        struct outcome page = run("MANWIDTH=200 man --warnings -l usr/share/man/man1/%s.1 >page && "
                                  "%s --help=all | grep -oE ' --[a-z-]+' | sort -u | "
                                  "while read -r name; do grep -qe $name page || echo $name; done",
                                  programs[i], programs[i]);
        assert_string_equal(page.err, "");
        assert_string_equal(page.out, "");
        assert_contains(run_ok("cat page"), "EXIT STATUS");
    }
}

static char *bash_completes(const char *program, const char *words) {
    return run_ok("source usr/share/bash-completion/completions/%s; COMP_WORDS=(%s %s); "
                  "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _%s; echo ${COMPREPLY[*]}",
                  program, program, words, program);
}

static void bash_completes_views_options_and_values(void **state) {
    assert_string_equal(bash_completes("cganalyze", "neigh"), "neighbours\n");
    assert_string_equal(bash_completes("cganalyze", "--off"), "--off-cpu\n");
    assert_string_equal(bash_completes("cganalyze", "--sort comm,wak"), "comm,waker\n");
    assert_string_equal(bash_completes("cgrec", "--switches t"), "times\n");
}

// Completion works only in a line editor, so this types into one.
static void zsh_completes_them_too(void **state) {
    skip_without_program("zsh");
    char *screen = run_ok(
        "cat >typist <<'END'\n"
        "zmodload zsh/zpty; zpty shell zsh -f\n"
        "zpty -w shell 'fpath=(usr/share/zsh/site-functions $fpath); autoload compinit; "
        "compinit -u -D; cgrec() { print got $*; }; cganalyze() { print got $*; }; print set$?'\n"
        "zpty -r shell screen '*set0*'\n"
        "zpty -w shell $'cganalyze neigh\\t--form\\tfol\\t'; zpty -w shell $'cgrec --switches "
        "t\\t'\n"
        "zpty -w shell 'print end$?'; zpty -r shell screen '*end0*'; print $screen\n"
        "END\n"
        "TERM=dumb timeout 60 zsh -f typist");
    assert_contains(screen, "got neighbours --format=folded");
    assert_contains(screen, "got --switches times");
}

// Naming the system is what makes CMake cross-compile.
static void a_cross_build_runs_nothing_that_it_built(void **state) {
    skip_without_program("ninja");
    const char *list =
        "cmake -S " SOURCE_DIR " -B cross -G Ninja -DCMAKE_SYSTEM_NAME=Linux "
        "-DCMAKE_CROSSCOMPILING_EMULATOR=%s >/dev/null && ninja -C cross -t commands";
    char *commands = run_ok(list, "");
    assert_contains(commands, "-o bin/cgrec ");
    assert_lacks(commands, " man > ");
    assert_contains(run_ok(list, "env"), " man > ");
}

static void the_help_fits_a_screen(void **state) {
    assert_in_range(strtoull(run_ok("cgrec --help | wc -l"), nullptr, 10), 10, 24);
    assert_in_range(strtoull(run_ok("cganalyze --help | wc -l"), nullptr, 10), 10, 45);
    assert_in_range(strtoull(run_ok("{ cgrec -h; cganalyze -h; } | wc -L"), nullptr, 10), 10, 80);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_installed_programs_do_the_main_job, install),
        cmocka_unit_test_setup(the_manual_pages_have_every_option, install),
        cmocka_unit_test_setup(bash_completes_views_options_and_values, install),
        cmocka_unit_test_setup(zsh_completes_them_too, install),
        cmocka_unit_test(a_cross_build_runs_nothing_that_it_built),
        cmocka_unit_test(the_help_fits_a_screen),
    };
    return RUN_TESTS(tests);
}
