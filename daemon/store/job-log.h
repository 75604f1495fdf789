/* The GPUs' rings and displays, and their latest jobs, vblanks and flips. */
#pragma once

#include "common/model/events.h"
#include "common/util/clock.h"
#include "common/util/ring.h"

#define GPU_RINGS_MAX 1024
#define DISPLAYS_MAX 64
#define JOBS_MAX 65536
#define DISPLAY_EVENTS_MAX 16384
#define STALL_WAITS_MAX 1024
/* Both logs grow until they reach back this far, or are at their limit. */
#define JOB_RETENTION_NS (10 * NS_PER_S)

/* What the kernel still has, for whoever explains a wait. */
struct job_source {
	/* Brings the jobs that had ended by then into the log. It can add processes to the store.
	 */
	void (*catch_up)(void *userdata, uint64_t until_ns);
	/* The array lasts until the next call. */
	const struct job *(*list_running)(void *userdata, size_t *ret_count);
	void *userdata;
};

struct job_log {
	struct ring jobs;           /* struct job, in the order of their ends */
	struct ring display_events; /* struct display_event */
	struct ring stall_waits;    /* struct gpu_wait, of long stalls */
	struct gpu_ring *rings[GPU_RINGS_MAX];
	struct display *displays[DISPLAYS_MAX];
	size_t ring_count, display_count;
	uint64_t read_ns;         /* when the figures were last computed */
	struct job_source kernel; /* zeroed without the kernel probes */
};

void job_log_init(struct job_log *log, uint64_t origin);
void job_log_done(struct job_log *log);

/* These two find or add. They return NULL if there is no room. */
struct gpu_ring *job_log_ring(struct job_log *log, const char *gpu, const char *name);
struct display *job_log_display(struct job_log *log, const char *gpu, unsigned int crtc);

/* NULL if the stall has none, or if later ones have overwritten it. */
static inline const struct gpu_wait *job_log_wait_of(const struct job_log *log,
						     const struct stall *stall)
{
	return stall->gpu_wait >= log->stall_waits.begin
		       ? ring_at(&log->stall_waits, stall->gpu_wait)
		       : NULL;
}

void job_log_add(struct job_log *log, const struct job *job);

/* Also measures the display's refresh period. */
void job_log_add_display_event(struct job_log *log, struct display *display,
			       const struct display_event *event);
