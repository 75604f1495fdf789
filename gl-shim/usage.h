/* The calling thread's CPU time, run-queue delay and disk reads, which explain a slow frame. */
#pragma once

#include <stdbool.h>

#include "common/shim-protocol.h"

struct usage_reading {
	uint64_t time_ns; /* 0: never read */
	uint64_t cpu_ns, cpu_wait_ns, disk_reads;
	bool has_cpu_wait;
};

enum usage_point {
	USAGE_BEFORE_SWAP,
	USAGE_AFTER_SWAP,
	USAGE_POINTS
};

/* Takes a reading, unless the thread's latest is under 5 ms old. */
void usage_renew(enum usage_point point, uint64_t now_ns);
const struct usage_reading *usage_latest(void);

struct thread_usage usage_between(const struct usage_reading *from, const struct usage_reading *to);

/* For the child of a fork, whose counters start again. */
void usage_forget(void);
