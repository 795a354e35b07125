#include "recorder/capture/access.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "src/file.h"

#define READS_ANY_FILE (1u << CAP_DAC_OVERRIDE | 1u << CAP_DAC_READ_SEARCH)

// Plain system calls, since libc's setgroups would change every thread.
static void set_groups_of_thread(const u32_vector *groups) {
    syscall(SYS_setgroups, groups->count, groups->items);
}

static void use_capabilities_but(uint32_t unused) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    if (syscall(SYS_capget, &header, sets) != 0)
        return;
    sets[0].effective = sets[0].permitted & ~unused;
    syscall(SYS_capset, &header, sets);
}

// Without the right to change ids nothing changes, and the kernel's checks on us remain.
static void assume(const struct credentials *credentials) {
    set_groups_of_thread(&credentials->groups);
    setfsgid(credentials->gid);
    setfsuid(credentials->uid);
    // Another user's capabilities may hold only in a user namespace of their own.
    uint32_t its_own = credentials->uid == 0 ? (uint32_t)credentials->capabilities : 0;
    use_capabilities_but(READS_ANY_FILE & ~its_own);
}

static void resume() {
    setfsuid(geteuid());
    setfsgid(getegid());
    use_capabilities_but(0);
}

int hold_root_of(uint32_t tid) {
    AUTO_FREE char *path = string_format("/proc/%u/root", tid);
    return open(path, O_PATH | O_CLOEXEC);
}

int hold_inside(int folder, const char *path, const struct credentials *seeker) {
    AUTO_FREE char *copy = string_copy(path);
    int held = fcntl(folder, F_DUPFD_CLOEXEC, 0);
    assume(seeker);
    for (char *rest = copy, *name; held >= 0 && (name = strsep(&rest, "/"));) {
        if (!*name)
            continue;
        AUTO_CLOSE int outer = held;
        held = openat(outer, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    }
    resume();
    return held;
}

int open_held_file(int held, const struct credentials *reader, struct stat *status) {
    AUTO_FREE char *path = string_format("/proc/self/fd/%d", held);
    assume(reader);
    int fd = fstat(held, status) == 0 && S_ISREG(status->st_mode)
                 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                 : -1;
    resume();
    return fd;
}

void give_up_privileges() {
    struct credentials nobody = NOBODY;
    set_groups_of_thread(&nobody.groups);
    // These fail for an ordinary user, who has nothing to give up.
    (void)!setresgid(nobody.gid, nobody.gid, nobody.gid);
    (void)!setresuid(nobody.uid, nobody.uid, nobody.uid);
    syscall(SYS_capset, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3},
            (struct __user_cap_data_struct[_LINUX_CAPABILITY_U32S_3]){});
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
}
