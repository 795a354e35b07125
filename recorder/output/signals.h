// What wakes the main thread: a signal to stop, the end of a child, or a call from another thread.
#pragma once

#include "src/error.h"

MUST_CHECK struct error *signals_catch(void);

// The SIGINT, SIGTERM or SIGHUP that has arrived, or 0.
int stop_signal(void);
// It came from a terminal, and so has reached the command too.
bool stop_signal_was_typed(void);

void wake_main_thread(void);
// Returns at `deadline` on CLOCK_MONOTONIC, or once woken.
void sleep_until_woken(uint64_t deadline);
