// What a trace cannot tell about cgroups, and one line for each that says why.
#pragma once

#include "analyzer/accounts/groups.h"

// Whether the trace knows the tree of cgroups, and it has nothing but its root.
bool hierarchy_is_empty(const struct replay *replay);
// For every result that is split by cgroup, container or pod.
void note_missing_cgroups(const struct replay *replay, struct notes *notes);

// Runs the state machine for an account of cgroups, and notes what the trace lacks for one.
[[nodiscard]] struct error *observe_cgroups(struct replay *replay,
                                            const struct account_options *options,
                                            const struct observer *observer, struct notes *notes);
