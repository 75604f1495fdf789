/* Has the shims of a run count each function's calls, and saves the counts as CSV. */
#pragma once

#include "client/error.h"

struct calls {
	const char *path;
	int file, memory;
};

/* Opens the file now, so that a bad path is known before the run, but leaves what it holds. */
int calls_start(struct calls *calls, const char *path, struct client_error *error);
int calls_save(struct calls *calls, struct client_error *error);
void calls_done(struct calls *calls);
