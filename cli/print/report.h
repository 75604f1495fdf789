/* Prints reports and advice as text. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

struct report_view {
	bool with_stacks; /* under the worst frames */
	bool with_all_places;
};

void print_report(const json_t *report, struct report_view view);

/* Prints each piece of advice after an empty line. */
void print_advice(const json_t *advice);
