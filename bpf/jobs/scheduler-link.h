/* Keeps the job probes attached to the GPU scheduler for as long as a driver uses it. */
#pragma once

#include "common/model/source.h"
#include "common/util/rootfs.h"

#define SCHEDULER_TRACEPOINTS 4

struct probes_bpf;

/* Starts zeroed. */
struct scheduler_link {
	struct bpf_link *links[SCHEDULER_TRACEPOINTS];
	uint64_t drivers; /* a signature of the modules that use the scheduler */
	bool has_looked;
};

/*
 * Call it once a sample; it sets the status whenever that changes. It needs no privileges.
 * `skeleton` is NULL if the job probes are not loaded.
 */
void scheduler_link_follow(struct scheduler_link *link, const struct rootfs *root,
			   struct probes_bpf *skeleton, struct source_status *status);
void scheduler_link_done(struct scheduler_link *link);
