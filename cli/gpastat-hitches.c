/* --hitches. Fixed widths and no table library: each line is printed as its hitch arrives. */
#include <limits.h>

#include "cli/gpastat.h"
#include "cli/hitch-text.h"
#include "cli/output.h"
#include "cli/screen.h"
#include "client/pages.h"
#include "common/log.h"

#define COLUMNS "%-8s %7s %-15s %7s %9s %8s  "
#define NEXT_LINE "\n         "

/* A pipe gets one line for each hitch. A terminal would break that in the middle of a word. */
static void print_hitch(const json_t *hitch)
{
	struct cell cause = hitch_cause_text(hitch);
	int room = output_width();
	int used = printf(COLUMNS, format_time(api_number(hitch, "time_unix_ms")).text,
			  format_at(hitch, "pid", UNIT_COUNT).text,
			  format_text_at(hitch, "process").text,
			  format_at(hitch, "frame", UNIT_COUNT).text,
			  format_at(hitch, "frame_time_ms", UNIT_MS).text,
			  format_at(hitch, "median_ms", UNIT_MS).text);

	printf("%s%s", used + screen_text_width(cause.text) > room ? NEXT_LINE : "", cause.text);
	print_hitch_context(hitch, room == INT_MAX ? "; " : NEXT_LINE);
	putchar('\n');
}

/* Returns 1 if there is another page. */
static int report_page(struct gpastat *self, bool is_last)
{
	json_auto_t *page = NULL;
	const json_t *hitch;
	size_t i;
	int r;

	r = page_get(&self->endpoint, "/v1/hitches?", !is_last, &self->cursor, &page, &self->error);
	if (r < 0)
		return r;
	if (!self->has_heading && self->output != OUTPUT_JSON)
		printf(COLUMNS "%s\n", "TIME", "PID", "NAME", "FRAME", "TOOK", "USUAL", "CAUSE");
	self->has_heading = true;
	if (api_number(page, "missed_count") > 0)
		log_message("%.0f hitches were dropped before they could be read",
			    api_number(page, "missed_count"));
	json_array_foreach(api_lookup(page, "hitches"), i, hitch)
		if (selection_has_pid(&self->selection, api_integer(hitch, "pid")))
			(self->output == OUTPUT_JSON ? print_json : print_hitch)(hitch);
	return json_is_true(api_lookup(page, "more"));
}

int report_hitches(struct gpastat *self, bool is_last)
{
	json_auto_t *snapshot = NULL;
	int r;

	if (self->reports == 0 && self->output != OUTPUT_JSON &&
	    api_get(&self->endpoint, "/v1/processes?all=1", &snapshot, &self->error) == 0 &&
	    snapshot_withholds(snapshot))
		log_message(WITHHELD_NOTE);
	while ((r = report_page(self, is_last)) > 0)
		;
	if (r == 0 && self->reports == 0 && !is_last && fflush(stdout) == 0)
		log_hint("waiting for new hitches, up to Ctrl-C");
	return r;
}
