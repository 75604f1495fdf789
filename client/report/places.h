/*
 * Adds up hitches by their place in the code. Waits from one place for different functions of other
 * threads count as different places.
 */
#pragma once

#include "client/recording/events.h"

/* The hitches of further places are summed up in one row. */
#define PLACES_MAX 4096

struct place_sum {
	uint64_t count;
	double lost_ms, longest_ms;
	json_t *longest; /* the keys of a row that describe its longest hitch */
};

/* Adds only the figures. */
void place_sum_add(struct place_sum *sum, const struct place_sum *more);

/* Starts zeroed. */
struct place_tally {
	struct place_sum *places, unplaced, unlisted;
	size_t count, capacity;
	json_t *indexes; /* of `places`, by what tells them apart */
	json_t *excuses; /* each reason for having no stack, with its message and count */
};

void place_tally_done(struct place_tally *tally);

/* These fail only with -ENOMEM. They keep no reference to the hitch, or to `more`. */
int place_tally_add(struct place_tally *tally, const struct run_hitch *hitch);
int place_tally_merge(struct place_tally *sum, const struct place_tally *more);

/* The rows of a report's `hitches.places`, by time lost. The caller owns the array. */
json_t *place_tally_rows(const struct place_tally *tally);

/*
 * A line for each of the `count` places that lost most, one for all other places, and one with the
 * commonest reason for having no stack. They are safe for a terminal. The caller owns the array.
 */
json_t *place_tally_lines(const struct place_tally *tally, size_t count);

/* Removes the line numbers and offsets from a place, since an edit or a new build shifts those. */
void place_strip_position(char *place);
