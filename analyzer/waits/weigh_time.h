// Turns the state machine's intervals into weighted stacks, whose weight is nanoseconds.
//
// A wait has the stack of its switch-out. Running time has the stack of the thread's next sample,
// or at the very end that of its last. So a sample weighs what the thread really ran since the one
// before, whatever its period says, and a thread's stacks add up to its life exactly:
//
//   thread   ---running---s-------s--|....wait....|---s-----|
//   stack    <---first---><second><->  switch-out  <-><----->
//                                   '----third------'--third
#pragma once

#include "analyzer/replay/task_filter.h"
#include "analyzer/states/states.h"
#include "analyzer/waits/wait_filter.h"

struct time_question {
    name_id event;
    bool with_running; // Wall-clock time, and not only that off the CPU.
    unsigned needs;
    const struct wait_filter *waits;
    const struct task_filter *tasks; // Only for the notes: the sink gets all tasks.
    bool folds_never_ran;            // Gives the threads that never ran one name and no call site.
    const struct observer *rider;    // Shares the pass. May be NULL.
};

// Adds to `never_ran` how many threads that pass the filters were folded.
[[nodiscard]] struct error *weigh_time(struct replay *replay, const struct time_question *question,
                                       struct stack_sink sink, struct notes *notes,
                                       uint64_t *never_ran);
