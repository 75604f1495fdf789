/* Adds up a run in one reading, and picks the process and the windows that it is about. */
#pragma once

#include "client/formats/hitch-finder.h"
#include "client/report/window-tally.h"

/* Further frames, and the hitches after them, are left out. */
#define TALLY_FRAMES_MAX 100000000

struct metric_tally {
	char *path;
	uint64_t count;
	double sum, least, most;
};

/* What the user asked for. Either may be NULL. */
struct run_choice {
	const char *process; /* a pid or a name, in place of the one with most frames */
	const char *series;  /* a name that run_series_named() knows */
};

/* One series of a log of presents, for the windows whose own series it is not. */
struct series_tally {
	struct window_tally *windows;
	size_t capacity;
	struct hitch_finder finder;
};

struct run_tally {
	struct run_choice choice;
	struct run_file file;
	struct window_tally *windows; /* one for each of the file's */
	size_t window_capacity;
	struct series_tally series[RUN_SERIES];
	struct metric_tally *metrics;
	size_t metric_count, metric_capacity;
	uint64_t frames, first_value_ns, last_value_ns;
	bool lacks_memory, has_counter_places;
	size_t counter_places[PER_FRAME_METRICS]; /* among the file's, or NO_PLACE */

	int64_t pid;  /* 0 if the file does not say */
	char gpu[64]; /* its id, or empty */
};

/* The tally starts zeroed. Call run_tally_done() even if this fails. */
int run_tally_read(struct run_tally *tally, const char *path, struct run_choice choice,
		   struct client_error *error);
void run_tally_done(struct run_tally *tally);

/* Adds the file up anew, as after a change to what is wanted of it. */
int run_tally_recount(struct run_tally *tally, struct client_error *error);

/* Reads the file again for its hitches, with those that the daemon dropped. Fails if it is sampled.
 */
int run_tally_visit_hitches(struct run_tally *tally, const struct run_visitor *visitor,
			    struct client_error *error);

/* One of the chosen process's windows, or NULL if it has none. */
const struct run_window *run_tally_window(const struct run_tally *tally);

/* Presents that the display spreads out again would each be taken for a hitch. */
static inline bool series_has_hitches(const struct run_window *window, enum run_series series)
{
	return series != SERIES_PRESENTED || !(window->has_generated || window->has_bursts);
}

/* Finds a metric by its path. NULL if the file has no value for it. */
const struct metric_tally *run_tally_metric(const struct run_tally *tally, const char *format, ...)
	_printf_(2, 3);
