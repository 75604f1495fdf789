/*
 * A report's figures as structs, for printing and comparing. The members are named after the JSON
 * keys in docs/recordings.md.
 */
#pragma once

#include "client/fields.h"
#include "client/recording/run-file.h"

struct histogram_row {
	double from_ms, below_ms, count;
};

struct cause_summary {
	const char *cause, *detail;
	double count, lost_ms, longest_ms;
};

/* A set of overrides, or a window that the figures leave out. */
struct frames_summary {
	json_t *overrides;
	const char *name;
	double pid, frame_count, duration_s, frame_time_ms, fps;
};

struct series_summary {
	json_t *json; /* no object if the run lacks this series */
	double duration_s, dropped_count;
	struct {
		double count, sample_count, fps, low_1_fps, low_0_1_fps;
		double frame_time_p50_ms, frame_time_p95_ms, frame_time_p99_ms, frame_time_max_ms;
		LIST_OF(struct histogram_row) histogram;
	} frames;
	struct hitches_summary {
		double total_count, per_minute, lost_ms; /* NAN for a sampled log */
		LIST_OF(struct cause_summary) causes;
		double missed_vblanks;
		json_t *places, *worst, *gpu_waits;
		struct {
			double count, lost_ms;
			LIST_OF(struct cause_summary) causes;
		} folded;
	} hitches;
};

/* Starts zeroed, and borrows from the report. */
struct run_summary {
	const char *file, *format, *samples, *series, *series_beside;
	const char *name, *renderer, *gpu_name;
	double pid, start_unix_ms;
	bool complete, sampled;
	json_t *frame_generation, *advice;
	struct series_summary own, by_series[RUN_SERIES];
	LIST_OF(struct frames_summary) overrides, other_windows;
};

extern const struct json_field run_summary_fields[];

static inline void run_summary_done(struct run_summary *summary)
{
	fields_free(run_summary_fields, summary);
}
