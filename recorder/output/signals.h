// What wakes the main thread: a signal to stop, the end of a child, or a call from another thread.
#pragma once

#include "src/error.h"

[[nodiscard]] struct error *signals_catch();

// The SIGINT, SIGTERM or SIGHUP that has arrived, or 0.
int stop_signal();
// It came from a terminal, and so has reached the command too.
bool stop_signal_was_typed();

void wake_main_thread();
// Returns at `deadline` on CLOCK_MONOTONIC, or once woken.
void sleep_until_woken(uint64_t deadline);
