/* Adds up the hitches' waits for the GPU by reason and by process, and their missed vblanks. */
#pragma once

#include "client/recording/gpu-wait.h"

/* The waits for any further process are added to their reason's unattributed row. */
#define GPU_WAIT_ROWS_MAX 256
#define GPU_WAITS_SHOWN 8

/* Starts zeroed. */
struct gpu_wait_tally {
	struct gpu_wait_row {
		enum gpu_wait_part reason;
		bool is_attributed; /* if not, it has no pid and no name */
		int64_t pid;
		char name[64];
		uint64_t count;
		double time_ms;
	} * rows;
	size_t count, capacity;
	double missed_vblanks;
	bool knows_vblanks;
};

void gpu_wait_tally_done(struct gpu_wait_tally *tally);

/* Both fail only with -ENOMEM. */
int gpu_wait_tally_add(struct gpu_wait_tally *tally, const json_t *hitch);
int gpu_wait_tally_merge(struct gpu_wait_tally *sum, const struct gpu_wait_tally *more);

/* A report's "gpu_waits", longest first. */
json_t *gpu_wait_tally_rows(const struct gpu_wait_tally *tally);

/* Such a row in words, as in "queued behind rival (77)". */
struct gpu_wait_text gpu_wait_row_text(const json_t *row);

/* Sets two reports' rows side by side, by name. Returns JSON's null if neither knows of jobs. */
json_t *gpu_wait_changes(const json_t *a, const json_t *b);
