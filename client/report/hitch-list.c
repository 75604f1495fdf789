/* Collects and sorts the hitches of a file, for 'gpactl report --hitches'. */
#include "client/report/hitch-list.h"

#include <string.h>

#include "common/util/json-number.h"

struct collector {
	struct hitch_list *list;
	const struct run_tally *tally;
	bool only_pid;
};

void hitch_list_done(struct hitch_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i].text);
	free(list->items);
	json_decref(list->notes);
}

static int collect(void *userdata, size_t window, const struct run_hitch *hitch)
{
	struct collector *self = userdata;
	struct hitch_list *list = self->list;
	char *text;

	if (self->only_pid && self->tally->file.windows[window].pid != self->tally->pid)
		return 0;
	if (ARRAY_GROW(list->items, list->capacity, list->count + 1) < 0 ||
	    !(text = json_dumps(run_hitch_with_gpu_keys(hitch->json), JSON_ONE_LINE)))
		return -ENOMEM;
	list->items[list->count++] = (struct listed_hitch){ hitch->end_monotonic_us, text };
	return 0;
}

static int earliest_first(const void *left, const void *right)
{
	const struct listed_hitch *a = left, *b = right;

	return a->end_us != b->end_us ? (a->end_us > b->end_us) - (a->end_us < b->end_us)
				      : strcmp(a->text, b->text);
}

int hitch_list_read(struct hitch_list *list, const char *path, struct run_choice choice,
		    struct client_error *error)
{
	_cleanup_(run_tally_done) struct run_tally tally = { 0 };
	int r = run_tally_read(&tally, path, choice, error);
	struct collector self = { list, &tally, .only_pid = choice.process };
	const struct run_visitor visitor = { &self, .hitch = collect };

	if (r >= 0)
		r = run_tally_visit_hitches(&tally, &visitor, error);
	if (r < 0)
		return r;
	if (list->count > 0)
		qsort(list->items, list->count, sizeof(*list->items), earliest_first);
	list->notes = json_incref(tally.file.notes);
	return 0;
}
