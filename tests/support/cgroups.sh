# Scratch cgroups for a test's script, on a v2 or a hybrid host. Names are relative to $CG.
V2=$(findmnt -nt cgroup2 -o TARGET | head -1)
TREE=$(findmnt -nt cgroup -O perf_event -o TARGET | grep -m1 . || echo "$V2")
CPU=$(findmnt -nt cgroup -O cpu -o TARGET | grep -m1 . || echo "$V2")
# The last CPU that we may use.
PIN=$(taskset -cp $$ | grep -o '[0-9]*$')

each_mount() { printf '%s\n' "$TREE" "$V2" "$CPU" | sort -u; }

make_cgroups() {
    for mount in $(each_mount); do (cd "$mount$CG" && mkdir -p "$@") || return; done
}

remove_cgroup() {
    for mount in $(each_mount); do find "$mount$CG/$1" -depth -type d -delete || return; done
}

# Its weight keeps the rest of a busy host from deciding who waits.
make_root() {
    for mount in $(each_mount); do mkdir "$mount$CG" || return; done
    if [ "$CPU" = "$V2" ]; then
        echo +cpu >"$CPU/cgroup.subtree_control" && echo +cpu >"$CPU$CG/cgroup.subtree_control" &&
            echo 10000 >"$CPU$CG/cpu.weight"
    else
        echo 100000 >"$CPU$CG/cpu.shares"
    fi
}

# usage: move PID CGROUP
move() {
    for mount in $MOUNTS; do echo "$1" >"$mount$CG/$2/cgroup.procs"; done
}

# usage: inside CGROUP COMMAND...
inside() (
    move $BASHPID "$1"
    exec "${@:2}"
)

# usage: first_task CGROUP. It waits for one, since a move can take long on a busy host.
first_task() {
    until grep -m1 . "$V2$CG/$1/cgroup.procs"; do sleep 0.01; done
}

# usage: limit CGROUP MICROSECONDS, of each 100 ms
limit() {
    if [ "$CPU" = "$V2" ]; then
        echo "$2 100000" >"$CPU$CG/$1/cpu.max"
    else
        echo "$2" >"$CPU$CG/$1/cpu.cfs_quota_us"
    fi
}

usage_ns() { awk '$1 == "usage_usec" { print $2 "000" }' "$V2$CG/$1/cpu.stat"; }

# usage: throttled_ns CGROUP [.local], which takes in the stalls of the cgroups above it
throttled_ns() {
    awk '$1 == "throttled_usec" { print $2 "000" } $1 == "throttled_time" { print $2 }' \
        "$CPU$CG/$1/cpu.stat${2:-}"
}

# In clock ticks, what the hypervisor and interrupts took. cpu.stat may leave it out.
stolen_ticks() { awk '$1 == "cpu" { print $7 + $8 + $9 }' /proc/stat; }

# usage: record [OPTION...] SCRIPT
record() { cgrec -q -a "${@:1:$#-1}" -- bash -c "${!#}"; }

MOUNTS=$(each_mount)
export TREE V2 CPU PIN MOUNTS
export -f each_mount make_cgroups remove_cgroup move inside first_task limit usage_ns
