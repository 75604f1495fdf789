/* From a path and its query to a reply. It knows nothing of connections. */
#pragma once

#include "api/reply.h"
#include "daemon/store.h"

/* More than any route takes, so the last one that fits is already an error. */
#define ARGUMENTS_MAX 8

struct argument {
	const char *name;
	const char *value; /* NULL without an equals sign */
};

struct request {
	const char *path;
	struct argument arguments[ARGUMENTS_MAX];
	size_t argument_count;
};

/* Whether the reply is the snapshot, which stays the same until the next sample. */
bool request_is_snapshot(const struct request *request);

struct reply route_request(const struct store *store, const struct request *request);
