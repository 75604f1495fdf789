/* Samples a process at a steady rate for 'gpactl profile --cpu', late frames or not. */
#pragma once

#include <sys/queue.h>

#include "common/util/clock.h"
#include "stack-sampler/sampling/sample-set.h"

#define PROFILE_GAP_NS (4 * NS_PER_MS)
#define PROFILES_MAX 4

struct cpu_profile {
	int client;
	struct sampled_process *process;
	pid_t tid;       /* that is sampled while it waits too */
	uint64_t end_ns; /* 0 until the client has asked */
	uint64_t next_ns;
	struct sample_set *set; /* the samples since the last report, or NULL */
	LIST_ENTRY(cpu_profile) link;
};

/* Takes over the socket, even if it fails. */
struct cpu_profile *cpu_profile_new(int client, struct sampled_process *process, pid_t tid);

/* Sends what is left. The client sees the end once that has been reported. */
void cpu_profile_free(struct cpu_profile *profile);

/* Returns when it next has work, or 0 if it is over. */
uint64_t cpu_profile_advance(struct cpu_profile *profile);
