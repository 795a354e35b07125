// The sections of a page that tell of cgroups.
#pragma once

#include "analyzer/accounts/cgroup_accounts.h"
#include "analyzer/accounts/neighbours.h"
#include "analyzer/output/html.h"

void html_write_cgroups(struct html_page *page, const struct cgroup_accounts *accounts);
// Only the worst culprits of the worst-hit victims: on a large host, all are a million rows.
void html_write_neighbours(struct html_page *page, const struct neighbours *neighbours);
