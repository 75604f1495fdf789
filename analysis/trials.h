/* Compares the frame times under an override with those just before and after it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "analysis/estimate.h"

#define TRIAL_FRAMES_MAX 32

/* Some frames in a row that had the same overrides. One with no marks is a baseline. */
struct trial_time {
	unsigned int marks;
	bool is_first; /* it is from before its window's first change of overrides */
	struct estimate frame_ms;
	double draws, vertices; /* of a frame, which tell one scene from another; or NAN */
};

/* Makes trials of the frames of one window. Starts zeroed. */
struct trial_log {
	struct trial_time *trials; /* those that have ended */
	size_t count, capacity;
	unsigned int marks;
	bool has_changed;
	size_t frames; /* since the marks changed; `recent` is a ring of the last of them */
	struct trial_frame {
		float ms, draws, vertices;
	} recent[TRIAL_FRAMES_MAX];
};

void trial_log_done(struct trial_log *log);

/* `counters` are in the order of the per-frame metrics, or NULL. */
int trial_log_add(struct trial_log *log, unsigned int marks, double frame_ms,
		  const double *counters);

/* Ends the last trial of `more`, and appends all of its trials. */
int trial_log_merge(struct trial_log *sum, struct trial_log *more);

/* The figures are NAN if no trial has a baseline that is like it. */
struct trial_comparison {
	size_t trials; /* with those marks, whether or not they could be compared */
	double baseline_ms;
	struct estimate ratio;
};

/* The trials are in the order in which they ran. The first ROUNDS_MAX with a baseline count. */
struct trial_comparison trials_compare(const struct trial_time *trials, size_t count,
				       unsigned int marks);
