#pragma once

#include "recorder/output/journal.h"

// The properties of the host and of this recorder, and what the wall clock says now.
void capture_host(struct journal *journal, char *const *argv);
