// perf as the judge of what is in a perf.data.
#pragma once

// Each event, comm and dso has the same weight in both reports. Events are matched by their order,
// since we name some differently.
void assert_agrees_with_perf(const char *path);
