/* Compares the frame times under an override with those just before and after it. */
#pragma once

#include <stddef.h>

/* The frames between two changes of the overrides. One with no marks is a baseline. */
struct trial_time {
	unsigned int marks;
	double frame_ms;
};

/* Both are NAN if the override or the baseline has no trial. */
struct trial_comparison {
	double baseline_ms, ratio;
};

/* The trials are in the order in which they ran. The first ROUNDS_MAX with `marks` count. */
struct trial_comparison trials_compare(const struct trial_time *trials, size_t count,
				       unsigned int marks);
