/* Fixed widths and no table library: each line is printed as its hitch arrives. */
#include <stdio.h>

#include "cli/gpastat.h"
#include "cli/hitch-text.h"
#include "client/api.h"

#define COLUMNS "%-8s %7s %-15s %7s %9s %8s  "

void print_hitch_heading(void)
{
	printf(COLUMNS "%s\n", "TIME", "PID", "NAME", "FRAME", "TOOK", "USUAL", "CAUSE");
}

static struct cell format_key(enum metric_unit unit, const json_t *object, const char *key)
{
	return format_metric(unit, api_number(object, key));
}

void print_hitch(const json_t *hitch)
{
	printf(COLUMNS "%s", format_time(api_number(hitch, "time_unix_ms")).text,
	       format_key(UNIT_COUNT, hitch, "pid").text, format_text_at(hitch, "process").text,
	       format_key(UNIT_COUNT, hitch, "frame").text,
	       format_key(UNIT_MS, hitch, "frame_time_ms").text,
	       format_key(UNIT_MS, hitch, "median_ms").text, hitch_cause_text(hitch).text);
	print_hitch_context(hitch, "; ");
	putchar('\n');
}
