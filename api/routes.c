#include "api/routes.h"

#include <inttypes.h>
#include <microhttpd.h>
#include <string.h>

#include "api/logs.h"
#include "api/process.h"
#include "api/snapshot.h"
#include "common/text.h"

#define SNAPSHOT_PATH "/v1/snapshot"

enum parameter {
	PID,
	CURSOR,
	LIMIT,
	COUNTERS,
	ROWS,
	SINCE,
	ALL,
	PARAMETERS
};

static const struct {
	const char *name;
	uint64_t min, max;
} parameters[PARAMETERS] = {
	[PID] = { "pid", 1, INT32_MAX },
	[CURSOR] = { "cursor", 0, INT64_MAX },
	[LIMIT] = { "limit", 1, PAGE_ITEMS_MAX },
	[COUNTERS] = { "counters", 0, 1 },
	[ROWS] = { "rows", 0, 1 },
	[SINCE] = { "since_monotonic_us", 0, INT64_MAX },
	[ALL] = { "all", 0, 1 },
};

/* What the path and the query came to. The process is set for a path with a pid. */
struct query {
	const struct store *store;
	const struct process *process;
	struct page page;
	enum frame_form form;
};

static json_t *get_snapshot(const struct query *query)
{
	return snapshot_json(query->store);
}

static json_t *get_hitches(const struct query *query)
{
	return hitches_json(query->store, &query->page);
}

static json_t *get_stalls(const struct query *query)
{
	return stalls_json(query->store, &query->page);
}

static json_t *get_samples(const struct query *query)
{
	return samples_json(query->store, &query->page);
}

static json_t *get_process(const struct query *query)
{
	return process_detail_json(query->store, query->process);
}

static json_t *get_frames(const struct query *query)
{
	return frames_json(query->process, &query->page, query->form);
}

#define PAGED [CURSOR] = true, [LIMIT] = true, [SINCE] = true

static const struct route {
	const char *path;
	const char *after_pid; /* NULL if no pid follows the path */
	bool takes[PARAMETERS];
	json_t *(*get)(const struct query *query);
} routes[] = {
	{ SNAPSHOT_PATH, NULL, { false }, get_snapshot },
	{ "/v1/hitches", NULL, { PAGED, [PID] = true, [ALL] = true }, get_hitches },
	{ "/v1/stalls", NULL, { PAGED, [PID] = true, [ALL] = true }, get_stalls },
	{ "/v1/samples", NULL, { PAGED, [PID] = true }, get_samples },
	{ "/v1/processes/", "", { false }, get_process },
	{ "/v1/processes/", "/frames", { PAGED, [COUNTERS] = true, [ROWS] = true }, get_frames },
};

static const struct route *find_route(const char *path, char *pid, size_t pid_size)
{
	for (const struct route *route = routes; route < routes + ARRAY_SIZE(routes); route++) {
		const char *rest = text_after(path, route->path);
		size_t length = rest && route->after_pid ? strcspn(rest, "/") : 0;

		if (!rest || (route->after_pid && length == 0) ||
		    strcmp(rest + length, route->after_pid ? route->after_pid : "") != 0)
			continue;
		snprintf(pid, pid_size, "%.*s", (int)length, rest);
		return route;
	}
	return NULL;
}

static bool parse_parameter(enum parameter parameter, const char *text, uint64_t *values,
			    struct reply *error)
{
	uint64_t min = parameters[parameter].min, max = parameters[parameter].max;

	if (parse_uint(text, min, max, &values[parameter]) == 0)
		return true;
	*error = reply_error(MHD_HTTP_BAD_REQUEST,
			     "%s must be a whole number from %" PRIu64 " to %" PRIu64
			     ", not '%.40s'",
			     parameters[parameter].name, min, max, text);
	return false;
}

/* A misspelt filter must not quietly return everything. */
static bool parse_arguments(const struct route *route, const struct request *request,
			    uint64_t *values, struct reply *error)
{
	bool seen[PARAMETERS] = { false };

	for (size_t i = 0; i < request->argument_count; i++) {
		const struct argument *argument = &request->arguments[i];
		enum parameter p = 0;

		while (p < PARAMETERS && strcmp(parameters[p].name, argument->name) != 0)
			p++;
		if (p == PARAMETERS || !route->takes[p] || seen[p]) {
			*error = reply_error(MHD_HTTP_BAD_REQUEST, "the parameter '%.40s' is %s",
					     argument->name,
					     p < PARAMETERS && seen[p] ? "given twice"
								       : "unknown to this route");
			return false;
		}
		seen[p] = true;
		if (!parse_parameter(p, argument->value ? argument->value : "", values, error))
			return false;
	}
	return true;
}

bool request_is_snapshot(const struct request *request)
{
	return strcmp(request->path, SNAPSHOT_PATH) == 0 && request->argument_count == 0;
}

struct reply route_request(const struct store *store, const struct request *request)
{
	uint64_t values[PARAMETERS] = { [LIMIT] = PAGE_ITEMS_DEFAULT };
	struct query query = { .store = store };
	char pid[48];
	const struct route *route = find_route(request->path, pid, sizeof(pid));
	struct reply error;

	if (!route)
		return reply_error(MHD_HTTP_NOT_FOUND,
				   "no route '%.80s'; there are " SNAPSHOT_PATH ", /v1/hitches, "
				   "/v1/stalls, /v1/samples, /v1/processes/PID and "
				   "/v1/processes/PID/frames",
				   request->path);
	if (!parse_arguments(route, request, values, &error))
		return error;
	if (route->after_pid) {
		if (!parse_parameter(PID, pid, values, &error))
			return error;
		query.process = store_find_pid(store, (pid_t)values[PID]);
		if (!query.process)
			return reply_error(MHD_HTTP_NOT_FOUND,
					   "process %s is unknown: gpad saw it use no GPU, or has "
					   "forgotten it since it exited",
					   pid);
	}
	query.page = (struct page){ (pid_t)values[PID], values[CURSOR], values[LIMIT],
				    values[SINCE], values[ALL] };
	query.form = values[ROWS]       ? FRAMES_AS_ROWS
		     : values[COUNTERS] ? FRAMES_WITH_COUNTERS
					: FRAMES_PLAIN;
	return (struct reply){ MHD_HTTP_OK, route->get(&query) };
}
