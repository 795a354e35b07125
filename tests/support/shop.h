// A made-up 100 ms of a host, with one wait of each kind. Times are milliseconds.
//
//   web (10)      0-10 runs, 10-40 waits for a lock, woken by db; 40-42 runnable; 42-60 runs,
//                 60-65 preempted, 65-70 runs, 70-100 polls and is not woken
//   db (20)       0-5 runs, 5-25 in D for a disk, woken by an interrupt; 25-26 runnable;
//                 26-50 runs, 50-100 sleeps. It is in the cgroup /db
//   stuck (11)    a thread of web, parked in a futex all the time
//   kworker (30)  a kernel thread: asleep, but for 59-60 runnable and 60-65 running
#pragma once

// `stretch` multiplies every time.
void write_shop(const char *path, double stretch);
