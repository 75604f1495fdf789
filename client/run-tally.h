/* Adds up a run in one reading, and picks the process and the windows that it is about. */
#pragma once

#include "analysis/advice.h"
#include "client/run-file.h"

#define TALLY_FRAMES_MAX 100000000
#define WORST_HITCHES 5
#define MARK_SETS_MAX 64

/* Hitches that have the same cause and detail. */
struct hitch_tally {
	char cause[32], detail[64];
	bool is_folded;
	uint64_t count;
	double lost_ms, longest_ms; /* lost: beyond the usual frame time */
};

/* Frames that have the same overrides, or none. */
struct mark_tally {
	unsigned int marks;
	uint64_t frames, time_ns, start_ns, end_ns;
	uint64_t steady_frames, steady_ns; /* without the first after each switch */
};

struct window_tally {
	uint64_t *times_ns;
	size_t count, capacity;
	uint64_t swaps, start_ns, end_ns;
	struct hitch_tally *hitches;
	size_t hitch_count, hitch_capacity;
	json_t *worst; /* the longest hitches that are not folded, longest first */
	struct counter_tally counters;
	struct mark_tally *mark_sets;
	size_t mark_set_count, mark_set_capacity;
	unsigned int last_marks;
	bool is_chosen;
};

struct metric_tally {
	char *path;
	uint64_t count;
	double sum, least, most;
};

struct run_tally {
	struct run_file file;
	struct window_tally windows[RUN_WINDOWS_MAX];
	struct metric_tally *metrics;
	size_t metric_count, metric_capacity;
	uint64_t frames, first_value_ns, last_value_ns;
	bool lacks_memory, has_counter_places;
	size_t counter_places[PER_FRAME_METRICS]; /* among the file's, or NO_PLACE */

	int64_t pid;  /* 0 if the file does not say */
	char gpu[64]; /* its id, or empty */
};

/* `process` is a pid or a name, or NULL for the one with most frames. */
int run_tally_new(const char *path, const char *process, struct run_tally **ret,
		  struct client_error *error);
void run_tally_free(struct run_tally *tally);
DEFINE_CLEANUP(struct run_tally *, run_tally_free)

/* NULL if it has no value. */
const struct metric_tally *run_tally_metric(const struct run_tally *tally, const char *format, ...)
	_printf_(2, 3);

uint64_t run_tally_swaps_of(const struct run_tally *tally, int64_t pid);

/* Adds to the entry of its kind. With too many kinds, its detail is dropped. */
int window_tally_add_hitches(struct window_tally *window, struct hitch_tally more);
/* Likewise. With too many sets, it is left out. */
int window_tally_add_marks(struct window_tally *window, struct mark_tally more);
void window_tally_add_worst(struct window_tally *window, json_t *hitch);
void window_tally_done(struct window_tally *window);
