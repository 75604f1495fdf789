#include "daemon/history.h"

int history_new(sd_event *event, struct store *store, const struct history_options *options,
		struct history **ret)
{
	source_set(&store->sources[SOURCE_HISTORY], SOURCE_OFF, "not built yet");
	*ret = NULL;
	return 0;
}

void history_free(struct history *history)
{
}

void history_add_sample(struct history *history)
{
}

void history_configure(struct history *history, const struct history_options *options)
{
}
