// What the views of cgroups and counts make of the command line.
#pragma once

#include "analyzer/accounts/groups.h"
#include "analyzer/output/table.h"
#include "analyzer/views/settings.h"

struct account_options account_options(const struct settings *settings);
// The column that names a row's cgroup, container or pod.
struct column grouping_column(enum grouping grouping);
