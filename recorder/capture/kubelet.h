// Learns the names of Kubernetes pods and containers from the kubelet's log folders, which takes
// no credentials and no connection.
#pragma once

#include "recorder/output/journal.h"
#include "src/intern.h"

// `known` holds the entries that earlier calls have stored.
void capture_kubelet_names(struct journal *journal, struct interner *known);
