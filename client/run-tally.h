/* Adds up a run in one reading, and picks the process and the windows that it is about. */
#pragma once

#include "client/window-tally.h"

/* Further frames, and the hitches after them, are left out. */
#define TALLY_FRAMES_MAX 100000000

struct metric_tally {
	char *path;
	uint64_t count;
	double sum, least, most;
};

struct run_tally {
	struct run_file file;
	struct window_tally *windows; /* one for each of the file's */
	size_t window_capacity;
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
