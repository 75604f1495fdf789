/* Exports the stacks of a run's hitches for flame graphs, weighted by the microseconds they lost.
 */
#include <math.h>

#include "client/export/export.h"
#include "client/notes.h"
#include "client/recording/folded-stacks.h"
#include "client/recording/stack-text.h"

struct folded_writer {
	const struct run_tally *tally;
	bool only_pid, has_stacks;
	struct folded_stacks lines;
};

static int on_hitch(void *userdata, size_t window, const struct run_hitch *hitch)
{
	_cleanup_(run_stacks_done) struct run_stacks stacks = { 0 };
	struct run_stack_share shares[RUN_STACK_SHARES_MAX];
	struct folded_writer *self = userdata;
	size_t count;
	int r;

	if (self->only_pid && self->tally->file.windows[window].pid != self->tally->pid)
		return 0;
	r = run_stacks_decode(hitch->json, &stacks);
	count = run_stacks_divide(&stacks, (uint64_t)round(1000 * run_hitch_lost_ms(hitch)),
				  shares);
	for (const struct run_stack_share *share = shares; r >= 0 && share < shares + count;
	     share++) {
		self->has_stacks |= share->stack != NULL;
		r = share->stack
			    ? folded_stacks_add(&self->lines, "", share->stack, share->amount)
			    : folded_stacks_add_name(&self->lines,
						     stack_rest_text(&stacks, hitch->cause).text,
						     share->amount);
	}
	return r;
}

int export_folded(struct run_tally *tally, bool only_pid, FILE *out, struct client_error *error)
{
	struct folded_writer self = { tally, only_pid, .lines = { 0 } };
	int r = run_tally_visit_hitches(tally, &(struct run_visitor){ &self, .hitch = on_hitch },
					error);

	if (r >= 0 && folded_stacks_write(&self.lines, out) < 0)
		r = fail_to_fit(error, tally->file.lines.path);
	if (!self.has_stacks)
		notes_add(tally->file.notes, "%s",
			  self.lines.weights ? "no hitch has a stack, so each is under its cause"
					     : "there is no hitch, and so no stack to export");
	if (self.lines.is_full)
		notes_add(tally->file.notes,
			  "the stacks beyond the first %d MiB are summed up in one line",
			  FOLDED_BYTES_MAX >> 20);
	if (r >= 0)
		r = self.lines.weights ? 0 : EXPORT_IS_EMPTY;
	folded_stacks_done(&self.lines);
	return r;
}
