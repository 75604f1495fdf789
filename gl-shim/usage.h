/* The calling thread's CPU time, run-queue delay and disk reads, which explain a slow frame. */
#pragma once

#include <stdbool.h>

#include "common/shim-protocol.h"

struct usage_reading {
	uint64_t time_ns; /* 0: never read */
	uint64_t cpu_ns, cpu_wait_ns, disk_reads;
	bool has_cpu_wait;
};

/* The thread's latest reading. It is renewed, at this time, if it is over 5 ms old. */
const struct usage_reading *usage_latest(uint64_t now_ns);

struct thread_usage usage_between(const struct usage_reading *from, const struct usage_reading *to);

/* For the child of a fork, whose counters start again. */
void usage_forget(void);
