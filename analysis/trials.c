#include "analysis/trials.h"

#include <math.h>

#include "analysis/estimate.h"

/* The quicker of the nearest on either side, since a disturbance only adds time. */
static double baseline_beside(const struct trial_time *trials, size_t count, size_t place)
{
	size_t before = place, after = place;

	while (before > 0 && trials[before].marks)
		before--;
	while (after < count - 1 && trials[after].marks)
		after++;
	return fmin(trials[before].marks ? NAN : trials[before].frame_ms,
		    trials[after].marks ? NAN : trials[after].frame_ms);
}

/*
 * A machine's speed drifts with its clock, so only neighbours are compared. Other programs can
 * slow down most of the trials, so a low ratio is nearer the truth than the middle one.
 */
struct trial_comparison trials_compare(const struct trial_time *trials, size_t count,
				       unsigned int marks)
{
	double baselines_ms[ROUNDS_MAX], ratios[ROUNDS_MAX];
	size_t pairs = 0;

	for (size_t i = 0; i < count && pairs < ROUNDS_MAX; i++) {
		if (trials[i].marks != marks)
			continue;
		baselines_ms[pairs] = baseline_beside(trials, count, i);
		if (!(baselines_ms[pairs] > 0))
			return (struct trial_comparison){ NAN, NAN };
		ratios[pairs] = trials[i].frame_ms / baselines_ms[pairs];
		pairs++;
	}
	return (struct trial_comparison){ median_of(baselines_ms, pairs),
					  lower_quartile_of(ratios, pairs) };
}
