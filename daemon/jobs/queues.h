/* Mirrors the kernel's table of queues. A queue is the jobs of one process on one ring. */
#pragma once

#include "bpf/jobs/job-probe.h"
#include "daemon/store/store.h"

struct job_queue {
	uint64_t key;
	struct submitter submitter;
	struct gpu_ring *ring;
	struct job_totals counted; /* the kernel's totals, as far as the store has them */
	bool is_watched;           /* its process has been added to the store */
	bool has_unfinished;       /* at the latest reading */
	uint64_t last_queued_ns, last_end_ns; /* of its latest job in the log */
	uint64_t running_since_ns; /* during a sample, the start of its running job; or 0 */
};

/* Starts zeroed. */
struct job_queues {
	struct job_queue *items; /* by key */
	size_t count, capacity;
};

void job_queues_done(struct job_queues *queues);

/* A pointer lasts until the next queue is added or removed. Both return NULL for none. */
struct job_queue *job_queues_find(const struct job_queues *queues, uint64_t key);
struct job_queue *job_queues_add(struct job_queues *queues, struct job_log *log,
				 const struct queue_reading *reading);
void job_queues_remove(struct job_queues *queues, struct job_queue *queue);
