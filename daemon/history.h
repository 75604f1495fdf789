#pragma once

#include <systemd/sd-event.h>

#include "daemon/store.h"

struct history;

struct history_options {
	const char *state_dir; /* empty: none */
	uint64_t size_max_bytes, write_gap_ns;
};

int history_new(sd_event *event, struct store *store, const struct history_options *options,
		struct history **ret);
void history_free(struct history *history);
void history_add_sample(struct history *history);
void history_configure(struct history *history, const struct history_options *options);
