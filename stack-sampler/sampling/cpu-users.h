/* Finds the processes that use the CPUs that a thread is waiting for. */
#pragma once

#include <sched.h>

#include "stack-sampler/sampling/process.h"

/* Starts zeroed. */
struct cpu_users {
	struct cpu_user {
		pid_t pid;
		uint64_t first_ns, used_ns; /* its CPU time at the first scan, and since then */
		bool is_rival;              /* it has run on a CPU that the thread may use */
		char name[THREAD_NAME_SIZE];
	} * users; /* by pid */
	size_t count, capacity;
	uint64_t scan_ns;      /* of the latest scan; 0 before the first */
	uint64_t own_first_ns; /* the waiting thread's CPU time at the first */
};

/* The first scan starts the count, and each later one brings it up to date. */
void cpu_users_scan(struct cpu_users *users, const struct sampled_process *process, pid_t tid);
void cpu_users_done(struct cpu_users *users);
