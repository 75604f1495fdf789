/* Holds one run's report against another's. */
#pragma once

#include <jansson.h>

#include "client/error.h"
#include "common/metrics.h"

enum threshold {
	THRESHOLD_FPS_DROP,
	THRESHOLD_LOW_DROP,
	THRESHOLD_P99_RISE,
	THRESHOLD_HITCH_RISE,
	THRESHOLDS,
	NO_THRESHOLD = THRESHOLDS,
	THRESHOLD_TIME_LOST, /* its limit, in ms, follows from THRESHOLD_HITCH_RISE */
};

struct compared_figure {
	const char *key; /* in a report */
	const char *label;
	enum metric_unit unit;
	enum threshold threshold;
};

/* Ended by a NULL key. A comparison's "figures" are in this order. */
extern const struct compared_figure compared_figures[];

/* Limits are in percent, but for hitches a minute, and NAN for none. The caller owns the object. */
int compare_reports(json_t *a, json_t *b, const double limits[static THRESHOLDS], json_t **ret,
		    struct client_error *error);
