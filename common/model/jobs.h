/* Jobs of the kernel's GPU scheduler, vblanks and page flips. Times are CLOCK_MONOTONIC. */
#pragma once

#include "common/model/probe-limits.h"
#include "common/model/samples.h"

/* Who asked for a job or a flip. Its pid is 0 for the kernel, and if the process is not known. */
struct submitter {
	struct process_info info;
	bool is_kernel;
};

/* Of finished jobs. */
struct job_totals {
	uint64_t count, queued_ns, running_ns;
};

/* The jobs of a ring, or of one process on it. */
struct job_figures {
	struct job_totals totals;
	uint64_t unfinished_ns; /* how long its running jobs had run at the latest sample */
	double values[JOB_METRICS];

	/* At the sample before. */
	struct job_totals last_totals;
	uint64_t last_busy_ns;
};

/* A hardware queue of a GPU, or all of one kind where the driver has one for each context. */
struct gpu_ring {
	char gpu[GPU_ID_SIZE], name[RING_NAME_SIZE];
	struct job_figures figures;
	uint64_t last_end_ns;
	bool has_overlap; /* two of its jobs ran at once in this sample */
};

struct job {
	uint64_t id; /* from 1, in the order of queueing */
	struct submitter submitter;
	const struct gpu_ring *ring; /* lives as long as the daemon, as does the ioctl's name */
	const char *ioctl;           /* NULL if it was queued outside any */
	uint64_t ioctl_ns;           /* when that began */
	uint64_t queued_ns;          /* when the scheduler got it */
	uint64_t scheduled_ns;       /* when the hardware got it */
	uint64_t start_ns, end_ns;
	uint64_t depends_on; /* the id of a job that it waited for, or 0 */
	uint64_t fence_ns;   /* a fence that is no job's may have held it up until then; or 0 */
	pid_t tid;
	bool is_memory_move;
};

#define PERIOD_READINGS 15

/* One CRTC of a GPU. */
struct display {
	char gpu[GPU_ID_SIZE];
	unsigned int crtc;
	uint32_t sequence; /* of its latest vblank */
	uint64_t vblank_ns;
	uint64_t period_ns; /* the median of the latest readings; 0 if there is none */
	uint64_t readings_ns[PERIOD_READINGS], reading_count;
};

struct display_event {
	const struct display *display; /* lives as long as the daemon */
	bool is_flip;
	uint32_t sequence; /* 0 if the driver counts no vblanks */
	uint64_t time_ns;
	uint64_t requested_ns; /* of a flip; 0 if unknown */
	struct submitter submitter;
};

/* Where the time of a frame's jobs went. X(identifier, the reason's key, the time's key) */
/* clang-format off */
#define GPU_WAIT_TABLE(X) \
	X(OWN, "own_job", "own_ms") \
	X(QUEUED, "queued", "queued_ms") \
	X(DEPENDENCY, "dependency", "dependency_ms") \
	X(MEMORY_MOVE, "memory_move", "memory_move_ms") \
	X(SHARED, "shared", "shared_ms")

#define GPU_WAIT_ENUMERATOR(id, ...) GPU_WAIT_##id,
enum gpu_wait_part {
	GPU_WAIT_TABLE(GPU_WAIT_ENUMERATOR)
	GPU_WAIT_PARTS
};
/* clang-format on */

#define GPU_WAIT_BLOCKERS_MAX 4

/* The processes whose jobs took up a part, longest first. */
struct gpu_blockers {
	size_t count;
	struct gpu_blocker {
		struct submitter submitter;
		uint64_t time_ns;
	} items[GPU_WAIT_BLOCKERS_MAX];
};

/* Why the GPU was late with the work of a hitch or a stall. */
struct gpu_wait {
	const struct gpu_ring *ring; /* NULL if it did not wait for the GPU */
	enum gpu_wait_part reason;
	uint64_t parts_ns[GPU_WAIT_PARTS];
	struct gpu_blockers behind, depends_on, shared_with;
};
