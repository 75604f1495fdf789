/* GPU jobs, vblanks and flips, and the compact lines that a recording has for them. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define JOBS_KEYWORD "jobs"
#define VBLANKS_KEYWORD "vblanks"

/* What the events of one thread on one ring share, or those of one CRTC. It borrows from `json`. */
struct run_queue {
	json_t *json;
	int64_t pid, tid, crtc; /* -1 if unknown */
	const char *process, *gpu, *ring, *kind, *ioctl;
};

/* Times are CLOCK_MONOTONIC, and never fall from one to the next. */
struct run_job {
	struct run_queue queue;
	int64_t id, depends_on; /* the second is -1 for none */
	int64_t ioctl_us;       /* -1 if unknown */
	int64_t queued_us, scheduled_us, start_us, end_us;
};

/* A vblank or a flip, as its queue's kind says. */
struct run_vblank {
	struct run_queue queue;
	int64_t time_us;
	int64_t sequence, requested_us; /* -1 if unknown */
};

static inline int64_t run_job_begin_us(const struct run_job *job)
{
	return job->ioctl_us >= 0 ? job->ioctl_us : job->queued_us;
}

/* As the API gives them, but for the wall clock. */
json_t *run_job_json(const struct run_job *job);
json_t *run_vblank_json(const struct run_vblank *vblank);

/* Starts zeroed. It keeps the jobs' ids apart across a restart of the daemon. */
struct gpu_line_writer {
	uint64_t until_us; /* what ended after this is left out, unless it is 0 */
	int64_t id_offset, highest_id, latest_end_us;
};

/*
 * Writes a list of the API's jobs, or of its vblanks, in as many lines as that takes. Returns how
 * many it had to leave out, for want of a time or of memory.
 */
size_t gpu_lines_write(struct gpu_line_writer *writer, const json_t *events, bool are_jobs,
		       FILE *file);

/* A callback's argument lasts only for the call. It can fail only with -ENOMEM. */
struct gpu_event_visitor {
	int (*job)(void *userdata, const struct run_job *job);
	int (*vblank)(void *userdata, const struct run_vblank *vblank);
	bool has_span; /* it wants only the events that touch this span */
	int64_t from_us, to_us;
};

/*
 * Reads what follows a line's keyword, and returns how many events it has, or -EBADMSG. A line that
 * the visitor does not want is only counted, which is many times faster.
 */
int gpu_line_read(const char *text, bool has_jobs, const struct gpu_event_visitor *visitor,
		  void *userdata);
