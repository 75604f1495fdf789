/* Short texts for a terminal. They are returned by value, so there is nothing to free. */
#pragma once

#include "common/metrics.h"

#define UNKNOWN_TEXT "-"

struct cell {
	char text[128];
};

struct cell format_metric(enum metric_unit unit, double value);

/* Anything that a daemon or a process supplied. */
struct cell format_text(const char *text);

/* Local time of day. */
struct cell format_time(double unix_ms);
