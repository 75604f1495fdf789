/* Copies what a daemon knows of some processes into a recording. */
#pragma once

#include "client/daemon/api.h"
#include "client/recording/gpu-events.h"
#include "client/recording/writer.h"

#define RECORDED_PROCESSES_MAX 8192

struct recorder {
	/* The caller sets these. */
	struct api_endpoint endpoint;
	struct recording *recording;
	pid_t pid;         /* it and its descendants are recorded; 0 for all that draw */
	uint64_t run;      /* and the processes of this 'gpactl run', unless it is 0 */
	uint64_t since_us; /* what ended before this is left out */
	uint64_t until_us; /* and what ended after this, unless it is 0 */

	uint64_t frames, hitches;   /* so far */
	uint64_t interval_ms;       /* the daemon's */
	uint64_t missed_events;     /* stalls, hitches and regions that were dropped, at most */
	uint64_t missed_gpu_events; /* the same for jobs, vblanks and flips */
	double frames_begin_us;     /* 0, unless the daemon had dropped some after since_us */
	bool lacks_room;            /* the limit on processes was reached */
	bool awaits_sample;         /* the daemon's next sample would add something */

	uint64_t sample_us;
	uint64_t step_us;       /* of the last step of the wall clock that was written */
	bool is_past;           /* its samples are those that the daemon held */
	bool has_marks;         /* some frame has had an override */
	json_t *described;      /* the last line about each process and GPU */
	json_t *unrelated;      /* the pids in the last snapshot that do not descend from `pid` */
	double refused_hitches; /* the daemon's count as the recording began */
	bool lacks_hitches;     /* the "dropped" line has been written */
	double lost_gpu_events; /* the daemon's count at the last poll */
	uint64_t job_cursor, vblank_cursor;
	struct gpu_line_writer gpu_lines;
	struct recorded_process *targets;
	size_t target_count, target_capacity;
};

void recorder_done(struct recorder *recorder);

/* Checks that the daemon answers, and returns the object for the recording's "about" line. */
int recorder_prepare(struct recorder *recorder, json_t **ret_about, struct client_error *error);

/* Adds the process and its descendants to those recorded. Returns 1 if the daemon knows any. */
int recorder_find_targets(struct recorder *recorder, bool even_exited, struct client_error *error);

/* Adds the samples that the daemon still holds. */
int recorder_add_past_samples(struct recorder *recorder, struct client_error *error);

/* Adds what is new. Until the last time, hitches wait for their context and frames for GPU time. */
int recorder_poll(struct recorder *recorder, bool is_last, struct client_error *error);

bool recorder_has_running_target(const struct recorder *recorder);
