/* 'gpastat --hitches': follows the daemon's log of hitches. */
#include <inttypes.h>

#include "cli/gpastat/gpastat.h"
#include "cli/print/hitch.h"
#include "cli/print/output.h"
#include "client/daemon/pages.h"
#include "common/util/log.h"

/* Folding shortens the list, but must not hide a process's worst frame. */
static void show_hitch(struct gpastat *self, const struct run_hitch *hitch)
{
	struct longest_hitch *longest =
		&self->longest_hitches[(size_t)hitch->pid % ARRAY_SIZE(self->longest_hitches)];
	bool is_longest = longest->pid != hitch->pid || hitch->frame_time_ms > longest->ms;

	if (is_longest)
		*longest = (struct longest_hitch){ hitch->pid, hitch->frame_time_ms };
	if (hitch->folded && !is_longest)
		self->folded_hitches++;
	else if (self->output == OUTPUT_JSON)
		print_json(hitch->json);
	else
		print_hitch_row(hitch->json, self->stacks);
}

/* Returns 1 if there is another page. */
static int report_page(struct gpastat *self, bool is_last)
{
	json_auto_t *page = NULL;
	int r = page_get(&self->endpoint, "/v1/hitches?all=1&", !is_last, &self->cursor, &page,
			 &self->error);

	if (r < 0)
		return r;
	if (!self->has_heading && self->output != OUTPUT_JSON)
		print_hitch_heading();
	self->has_heading = true;
	if (api_number(page, "missed_count") > 0)
		log_message("%.0f hitches were dropped before they could be read",
			    api_number(page, "missed_count"));
	FOR_EACH_JSON(item, api_lookup(page, "hitches")) {
		struct run_hitch hitch = run_hitch_from(item);

		if (selection_has_pid(&self->selection, hitch.pid))
			show_hitch(self, &hitch);
	}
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
	if (r == 0 && self->reports == 0 && self->folded_hitches && fflush(stdout) == 0)
		log_hint("and %" PRIu64 " more in pauses or sustained slowdowns",
			 self->folded_hitches);
	if (r == 0 && self->reports == 0 && !is_last && fflush(stdout) == 0)
		log_hint("waiting for new hitches, up to Ctrl-C");
	return r;
}
