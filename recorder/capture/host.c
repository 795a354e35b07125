#include "recorder/capture/host.h"

#include <stdio.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "src/clock.h"
#include "src/parse.h"

#define INITIAL_PID_NAMESPACE 4026531836

// Only as far as the first CPU: the kernel takes long over the others.
static void add_cpu_model(struct journal *journal) {
    FILE *cpus = fopen("/proc/cpuinfo", "re");
    if (!cpus)
        return;
    for (char line[256]; fgets(line, sizeof line, cpus) && *line != '\n';) {
        line[strcspn(line, "\n")] = 0;
        const char *value = strstr(line, ": ");
        if (value && has_prefix(line, "model name")) {
            journal_property(journal, "cpu_model", value + 2);
            break;
        }
    }
    fclose(cpus);
}

void capture_host(struct journal *journal, char *const *argv) {
    struct utsname host;
    uname(&host);
    journal_property(journal, "hostname", host.nodename);
    journal_property(journal, "kernel", host.release);
    journal_property(journal, "arch", host.machine);
    add_cpu_model(journal);
    journal_property(journal, "recorder", "cgrec " CG_VERSION);

    CLEANUP(buffer_deinit) struct buffer command = {};
    for (char *const *word = argv; *word; word++)
        buffer_format(&command, "%s%s", word == argv ? "" : " ", *word);
    journal_property(journal, "command", buffer_string(&command));

    struct stat namespace;
    bool nested =
        stat("/proc/self/ns/pid", &namespace) == 0 && namespace.st_ino != INITIAL_PID_NAMESPACE;
    journal_property(journal, "pid_namespace", nested ? "nested" : "initial");

    uint64_t before = now_ns();
    uint64_t wall = clock_ns(CLOCK_REALTIME);
    journal_fact(journal,
                 &(struct fact){FACT_WALL_CLOCK, (before + now_ns()) / 2, .wall_clock = {wall}});
}
