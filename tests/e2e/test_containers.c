#include "tests/support/csv.h"
#include "tests/support/synthetic.h"

#define TAIL "00112233445566778899aabbccddeeff00112233445566778899"
#define WEB "aaaaaaaaaaaa" TAIL
#define JOB "bbbbbbbbbbbb" TAIL
#define NODE "cccccccccccc" TAIL
#define SHOP "11111111-2222-3333-4444-555555555555"
#define SHOP_SLICE "kubepods-burstable-pod11111111_2222_3333_4444_555555555555.slice"
#define OTHER "99999999-2222-3333-4444-555555555555"

static const struct shape {
    const char *path, *container, *pod;
} shapes[] = {
    {"/docker/" JOB, "bbbbbbbbbbbb", "[none]"},
    {"/system.slice/docker-" JOB ".scope", "bbbbbbbbbbbb", "[none]"},
    {"/system.slice/docker-" JOB ".scope/system.slice/cron.service", "bbbbbbbbbbbb", "[none]"},
    {"/machine.slice/libpod-" JOB ".scope/container", "bbbbbbbbbbbb", "[none]"},
    {"/machine.slice/machine-libpod_pod_" NODE ".slice/libpod-" JOB ".scope", "bbbbbbbbbbbb",
     "cccccccccccc"},
    {"/machine.slice/libpod-conmon-" JOB ".scope", "libpod-conmon-" JOB ".scope", "[none]"},
    {"/kubepods/burstable/pod" SHOP "/" WEB, "prod/shop/web", "prod/shop"},
    {"/kubepods/burstable/pod" SHOP "/" JOB, "prod/shop/bbbbbbbbbbbb", "prod/shop"},
    {"/kubepods.slice/" SHOP_SLICE "/cri-containerd-" WEB ".scope", "prod/shop/web", "prod/shop"},
    {"/kubepods.slice/" SHOP_SLICE "/crio-" WEB ".scope", "prod/shop/web", "prod/shop"},
    {"/system.slice/containerd.service/" SHOP_SLICE ":cri-containerd:" WEB, "prod/shop/web",
     "prod/shop"},
    {"/docker/" NODE "/kubepods/pod" OTHER "/crio-" JOB, "bbbbbbbbbbbb", OTHER},
    {"/lxc.payload.mail/system.slice/exim.service", "mail", "[none]"},
    {"/system.slice/nginx.service", "nginx.service", "[none]"},
    {"/batch", "[none]", "[none]"},
};

static void write_host() {
    struct synthetic *trace = synthetic_create("trace.cgz");
    synthetic_clock(trace);
    synthetic_fact(trace,
                   (struct fact){FACT_CONTAINER, .container = {SHOP, "prod", "shop", "web", WEB}});
    for (uint32_t i = 0; i < ARRAY_SIZE(shapes); i++) {
        synthetic_sideband(
            trace, (struct sideband){PERF_RECORD_CGROUP, .cgroup = {10 + i, shapes[i].path}});
        synthetic_sample(
            trace, (struct synthetic_sample){
                       .time = 1 + i, .pid = 5, .ip = 1, .period = 1u << i, .cgroup = 10 + i});
    }
    synthetic_finish(trace);
}

static void every_runtime_and_driver_is_recognised(void **state) {
    write_host();
    struct csv rows = csv_parse(run_ok("cganalyze --sort cgroup,container,pod --format csv"));
    for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
        size_t row = csv_row(&rows, "cgroup", shapes[i].path);
        assert_string_equal(csv_text(&rows, row, "container"), shapes[i].container);
        assert_string_equal(csv_text(&rows, row, "pod"), shapes[i].pod);
    }
}

static uint64_t weight_in(const char *cgroups) {
    struct csv rows = csv_parse(run_ok("cganalyze --sort pod --format csv -G '%s'", cgroups));
    return csv_sum(&rows, "self", nullptr, nullptr);
}

static void cgroups_are_picked_by_path_container_or_pod(void **state) {
    write_host();
    assert_int_equal(weight_in("/kubepods"), 1 << 6 | 1 << 7);
    assert_int_equal(weight_in("/sys/fs/cgroup/kubepods/, batch"), 1 << 6 | 1 << 7 | 1 << 14);
    assert_int_equal(weight_in("prod/shop"), 0x1f << 6);
    assert_int_equal(weight_in("prod/shop/web"), 1 << 6 | 7 << 8);
    assert_int_equal(weight_in(WEB), 1 << 6 | 7 << 8);
    assert_int_equal(weight_in("nginx.service"), 1 << 13);
    struct outcome absent = run("cganalyze -G /kube");
    assert_int_equal(absent.status, 1);
    assert_contains(absent.err, "no cgroup /kube,");
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_runtime_and_driver_is_recognised),
        cmocka_unit_test(cgroups_are_picked_by_path_container_or_pod),
    };
    return RUN_TESTS(tests);
}
