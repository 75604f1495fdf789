/* Why a hitch waited for the GPU: its "gpu_wait" as a struct, and in words. */
#pragma once

#include "client/fields.h"
#include "common/model/jobs.h"

/* A process that had a share in a wait. The reader may not see one that has no pid and no name. */
struct run_blocker {
	int64_t pid; /* or -1 */
	const char *name;
	double time_ms;
};

/* It borrows from the hitch. */
struct run_gpu_wait {
	enum gpu_wait_part reason; /* GPU_WAIT_PARTS for one that this version does not know */
	const char *ring;
	struct run_wait_part {
		double time_ms; /* 0 or more */
		struct run_blocker blockers[GPU_WAIT_BLOCKERS_MAX];
		size_t blocker_count;
	} parts[GPU_WAIT_PARTS];
};

struct gpu_wait_text {
	char text[480];
};

const char *gpu_wait_reason_name(enum gpu_wait_part reason);

/* GPU_WAIT_PARTS if none has that name. */
enum gpu_wait_part gpu_wait_reason_named(const char *name);

/* Returns false if the hitch has no such wait. */
bool run_gpu_wait_decode(const json_t *hitch, struct run_gpu_wait *ret);

/*
 * As in "queued 78.5ms behind rival (77)". A part whose time is NAN is worded without one. The text
 * is valid UTF-8, but not yet safe for a terminal.
 */
struct gpu_wait_text gpu_wait_part_text(enum gpu_wait_part reason,
					const struct run_wait_part *part);

/* The hitch's reason with its ring, and any other large part. Empty if it has no such wait. */
struct gpu_wait_text gpu_wait_sentence(const json_t *hitch);
