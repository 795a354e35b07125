// Calls of cganalyze that between them reach every view, format and kind of weight.
#pragma once

#include "analyzer/run.h"
#include "src/vector.h"

// Words between spaces, without the traces. A new view or format joins the list by itself.
const string_vector *view_calls();
// Runs one in this process, on one worker. A diff compares the trace with itself.
enum exit_status run_view_call(const char *call, const char *trace, const char *output);
