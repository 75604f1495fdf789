/* One process, from /proc/PID/stat. */
#pragma once

#include "common/rootfs.h"
#include "common/samples.h"

struct process_reading {
	struct process_id id;
	char name[PROCESS_NAME_SIZE];
	uint64_t start_boottime_ns; /* rounded down to a clock tick */
	uint64_t cpu_ns;            /* user and system time so far */
	uint64_t rss_bytes;
	bool zombie; /* all its threads have ended */
};

/* -ESRCH: there is no such process. -EACCES: there is, but /proc hides it. */
int process_read(const struct rootfs *root, pid_t pid, struct process_reading *ret);
