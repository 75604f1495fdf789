/* The GPUs' rings and displays, and their latest jobs, vblanks and flips. */
#pragma once

#include "common/model/jobs.h"
#include "common/util/clock.h"
#include "common/util/ring.h"

#define GPU_RINGS_MAX 1024
#define DISPLAYS_MAX 64
#define JOBS_MAX 65536
#define DISPLAY_EVENTS_MAX 16384
/* Both logs grow until they reach back this far, or are at their limit. */
#define JOB_RETENTION_NS (10 * NS_PER_S)

struct job_log {
	struct ring jobs;           /* struct job, in the order of their ends */
	struct ring display_events; /* struct display_event */
	struct gpu_ring *rings[GPU_RINGS_MAX];
	struct display *displays[DISPLAYS_MAX];
	size_t ring_count, display_count;
	uint64_t read_ns; /* when the figures were last computed */

	/* Asks the kernel which jobs are running; the array lasts until the next call. Or NULL. */
	const struct job *(*list_running)(void *userdata, size_t *ret_count);
	void *userdata;
};

void job_log_init(struct job_log *log, uint64_t origin);
void job_log_done(struct job_log *log);

/* These two find or add. They return NULL if there is no room. */
struct gpu_ring *job_log_ring(struct job_log *log, const char *gpu, const char *name);
struct display *job_log_display(struct job_log *log, const char *gpu, unsigned int crtc);

void job_log_add(struct job_log *log, const struct job *job);

/* Also measures the display's refresh period, and notes who flips it. */
void job_log_add_display_event(struct job_log *log, struct display *display,
			       const struct display_event *event);
