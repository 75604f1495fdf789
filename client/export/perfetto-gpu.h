/* The tracks of a Perfetto trace that show the GPUs' jobs, vblanks and flips. */
#pragma once

#include "client/recording/run-file.h"

/* Some 700 bytes each, and the viewer fails on a trace of gigabytes. Those near hitches go first.
 */
#define TRACE_JOBS_MAX 500000

struct trace_spans {
	struct trace_span {
		int64_t tid, start_us, end_us;
	} * at;
	size_t count, capacity;
};

/* The caller sets the first three members, and the others start zeroed. */
struct gpu_tracks {
	struct run_file *file;
	FILE *out;
	int64_t only_pid; /* or -1. It limits only the ioctls, since others' jobs explain a hitch */

	struct trace_spans hitches, stalls;
	struct traced_job *jobs;
	size_t job_count, job_capacity;
	json_t *tracks; /* the number of each that has been named */
	int64_t lane_count;
	int64_t *flip_ends_us; /* of each such track */
	bool takes_near, lacks_memory;
};

void gpu_tracks_done(struct gpu_tracks *self);

/* Call these for the slices of the trace's other tracks, before gpu_tracks_write(). */
void gpu_tracks_note_hitch(struct gpu_tracks *self, int64_t start_us, int64_t end_us);
void gpu_tracks_note_stall(struct gpu_tracks *self, int64_t tid, int64_t start_us, int64_t end_us);

/* Reads the file again if it has any such events. */
int gpu_tracks_write(struct gpu_tracks *self, struct client_error *error);
