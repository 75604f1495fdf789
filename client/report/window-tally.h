/* Adds up the frames and hitches of one window of a run, or of several. */
#pragma once

#include "analysis/counter-sums.h"
#include "analysis/trials.h"
#include "client/recording/run-file.h"
#include "client/report/gpu-waits.h"
#include "client/report/places.h"

/* Hitches that have the same cause and detail. */
struct hitch_tally {
	char cause[32], detail[64];
	bool is_folded;
	uint64_t count, first_draws; /* of new programs */
	double lost_ms, longest_ms;  /* lost: beyond the usual frame time */
};

void hitch_tally_add(struct hitch_tally *sum, const struct hitch_tally *more);

/* Frames that have the same overrides, or none. */
struct mark_tally {
	unsigned int marks;
	uint64_t frames, time_ns, start_ns, end_ns;
	uint64_t steady_frames, steady_ns; /* without the first after each switch */
};

#define WORST_FRAMES 5

/* One of the longest frames, which need not be a hitch: a window's first few are not judged. */
struct long_frame {
	uint64_t number, end_ns, time_ns;
	uint32_t window, marks;
};

struct worst_hitch {
	json_t *json; /* NULL if the entry is unused */
	double ms;
	uint64_t number;
	size_t window;
};

/* Starts zeroed. */
struct window_tally {
	uint64_t *times_ns;
	size_t count, capacity;
	uint64_t swaps, start_ns, end_ns;
	uint64_t dropped; /* presents that were never displayed */
	struct hitch_tally *hitches;
	size_t hitch_count, hitch_capacity;
	struct place_tally places;
	struct gpu_wait_tally gpu_waits;
	struct worst_hitch worst[WORST_FRAMES];  /* longest first */
	struct long_frame longest[WORST_FRAMES]; /* longest first; unused entries have no time */
	struct counter_sums counters;
	struct mark_tally *mark_sets;
	size_t mark_set_count, mark_set_capacity;
	unsigned int last_marks;
	struct trial_log trial_log;
	bool is_chosen;
};

void window_tally_done(struct window_tally *window);

/* `counters` are in the order of the per-frame metrics, or NULL. */
int window_tally_add_frame(struct window_tally *window, const struct run_frame *frame,
			   const double *counters);
int window_tally_add_hitch(struct window_tally *window, size_t place,
			   const struct run_hitch *hitch);

/* Adds a hitch to the worst ones if it is long enough, without counting it. */
void window_tally_add_worst(struct window_tally *window, struct worst_hitch hitch);

/* Adds `more` to `sum`, and may move its frame times out. The start and end are not merged. */
int window_tally_merge(struct window_tally *sum, struct window_tally *more);
