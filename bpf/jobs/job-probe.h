/* Reads what the probes of jobs and displays have gathered. Nothing here needs privileges. */
#pragma once

#include "bpf/drm-ioctl.h"
#include "common/model/jobs.h"

struct job_probe;

/* The jobs of one process on one ring, as the kernel sums them. */
struct queue_reading {
	uint64_t key;
	struct submitter submitter;
	char gpu[GPU_ID_SIZE], ring[RING_NAME_SIZE];
	struct job_totals totals;
	uint64_t end_ns; /* of its latest finished job */
	bool has_unfinished;
};

/* The job's submitter, ring and ioctl are left for the callee to fill in. */
typedef void job_fn(struct job *job, uint64_t queue, struct ioctl_target ioctl, void *userdata);
/* The event's display is left for the callee to fill in. */
typedef void display_event_fn(struct display_event *event, const char *gpu, unsigned int crtc,
			      void *userdata);
/* Returns whether the kernel should go on keeping this queue. */
typedef bool queue_fn(const struct queue_reading *queue, void *userdata);

struct job_probe_options {
	job_fn *on_job;
	display_event_fn *on_display_event;
	void *userdata;
};

struct job_losses {
	uint64_t jobs, events;
};

/* The skeleton is loaded, and outlives the probe. */
int job_probe_new(struct probes_bpf *skeleton, const struct job_probe_options *options,
		  struct job_probe **ret);
void job_probe_free(struct job_probe *probe);

/* Becomes readable when the buffer is filling, and not with each event. */
int job_probe_fd(const struct job_probe *probe);

/* Reports the finished jobs, vblanks and flips since the last call. False: some were lost. */
bool job_probe_read_events(struct job_probe *probe);

int job_probe_read_queue(const struct job_probe *probe, uint64_t key, struct queue_reading *ret);
int job_probe_read_queues(const struct job_probe *probe, queue_fn *on_queue, void *userdata);

/*
 * Reports each job that the hardware is running, as if it ended now. It also forgets the jobs that
 * were cancelled. It reads a large table, so it is not for every frame.
 */
void job_probe_read_running(const struct job_probe *probe, job_fn *on_job, void *userdata);

struct job_losses job_probe_losses(const struct job_probe *probe);
