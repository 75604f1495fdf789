/* Short texts for a terminal. They are returned by value, so there is nothing to free. */
#pragma once

#include <jansson.h>

#include "common/metrics.h"

#define UNKNOWN_TEXT "-"
#define NONE_TEXT "none"

struct cell {
	char text[512];
};

struct cell format_metric(enum metric_unit unit, double value);

/* Anything that a daemon or a process supplied. */
struct cell format_text(const char *text);

/* A string, a truth value, a list of strings, or an object of figures in this unit. */
struct cell format_json(const json_t *value, enum metric_unit unit);

/* Local time of day. */
struct cell format_time(double unix_ms);

void print_json(const json_t *value);
