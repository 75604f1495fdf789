#include "analysis/hitch-detect.h"

#include <string.h>

#include "analysis/frame-stats.h"
#include "common/clock.h"
#include "common/macros.h"

const struct hitch_rule default_hitch_rule = { .factor = 2, .excess_ns = 10 * NS_PER_MS };

bool hitch_detect(struct hitch_detector *detector, const struct hitch_rule *rule, uint64_t time_ns,
		  uint64_t *ret_median_ns)
{
	bool hitch = false;

	/* A frame shorter than the excess cannot be a hitch, so fast programs cost no sorting. */
	if (detector->seen >= HITCH_HISTORY_MIN && time_ns >= rule->excess_ns) {
		uint64_t sorted[HITCH_HISTORY], median;

		memcpy(sorted, detector->recent_ns, sizeof(sorted));
		median = median_ns(sorted, MIN(detector->seen, HITCH_HISTORY));
		hitch = (double)time_ns > rule->factor * (double)median &&
			time_ns - rule->excess_ns >= median;
		*ret_median_ns = median;
	}
	detector->recent_ns[detector->seen++ % HITCH_HISTORY] = time_ns;
	return hitch;
}
