// What cgrec learns of a container host: overlays, the kubelet's names, tasks that move in.
#include "tests/support/cgroups.h"
#include "tests/support/recordings.h"

#define CONTAINER_ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define POD_UID "11111111-2222-3333-4444-555555555555"

static void programs_on_an_overlay_keep_their_names(void **state) {
    skip_without_root();
    const char *container =
        "mkdir -p layers root && unshare -m sh -ec 'mount -t tmpfs none layers; cd layers; "
        "mkdir lower upper work; mount -t tmpfs none lower; cp $(which split) lower/old; "
        "objcopy -R .note.gnu.build-id lower/old lower/changed; "
        "mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none ../root; "
        "cd ../root; touch changed; ./old 0.1; ./changed 0.1'";
    skip_unless("overlayfs cannot be mounted", container);
    run_ok("cat >container <<'END'\n%s\nEND\ncgrec sh container", container);
    assert_true(folded_share(run_ok("cganalyze --comms old --format folded"), ";hot") > 0.8);
    assert_true(folded_share(run_ok("cganalyze --comms changed --format folded"), ";hot") > 0.8);
}

// With its code in the first segment, as on aarch64, a mapping is announced longer than it stays.
static void a_deleted_library_is_found_in_a_mapping_that_shrank(void **state) {
    skip_without_root();
    run_ok(
        "cc -O1 -shared -fPIC -Wl,-z,noseparate-code,-soname,libgone.so -o libgone.so " SOURCE_DIR
        "/tests/workloads/split.c && cc -o user libgone.so && exec 9<libgone.so && "
        "rm libgone.so && cgrec env LD_PRELOAD=/proc/self/fd/9 ./user 0.5");
    assert_true(folded_share(run_ok("cganalyze --comms user --format folded"), ";hot") > 0.8);
}

static void the_kubelets_log_folders_name_containers(void **state) {
    run_in_cgroups(
        "leaf=kubepods/pod" POD_UID "/" CONTAINER_ID "; make_cgroups $leaf\n"
        "pod=/var/log/pods/shop_cart-7d9_" POD_UID "\n"
        "mount -t tmpfs none /var/log; mkdir -p $pod/web-app /var/log/containers\n"
        "ln -s $pod/web-app/0.log /var/log/containers/cart-7d9_shop_web-app-" CONTAINER_ID ".log\n"
        "record \"inside $leaf split 0.1\"");
    struct csv rows =
        csv_parse(run_ok("cganalyze --comms split --sort container,pod --format csv"));
    size_t row = csv_row(&rows, "pod", "shop/cart-7d9");
    assert_string_equal(csv_text(&rows, row, "container"), "shop/cart-7d9/web-app");
}

static void a_task_that_moves_into_the_target_has_its_names(void **state) {
    run_in_cgroups("make_cgroups watched/inner\n"
                   "split 600 & mover=$!; split 600 & bystander=$!\n"
                   "cgrec -G $CG/watched,$TREE$CG/watched/inner/ bash -c \"sleep 0.1; "
                   "echo $mover >$TREE$CG/watched/inner/cgroup.procs; sleep 1\"\n"
                   "kill $mover $bystander; wait");
    struct csv rows = csv_parse(run_ok("cganalyze --sort pid,comm --format csv"));
    assert_int_equal(rows.rows, 1);
    assert_string_equal(csv_text(&rows, 0, "comm"), "split");
    // Once, though both of the named cgroups hold it.
    assert_true(csv_number(&rows, 0, "self") < info_number("trace.cgz", "duration_ns"));
    assert_true(folded_share(run_ok("cganalyze --format folded"), ";main;heavy;hot") > 0.9);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(programs_on_an_overlay_keep_their_names),
        cmocka_unit_test(a_deleted_library_is_found_in_a_mapping_that_shrank),
        cmocka_unit_test(the_kubelets_log_folders_name_containers),
        cmocka_unit_test(a_task_that_moves_into_the_target_has_its_names),
    };
    return RUN_TESTS(tests);
}
