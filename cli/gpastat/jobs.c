/* 'gpastat --jobs': the rows of the table of jobs, by GPU, ring and process. */
#include <string.h>

#include "cli/gpastat/gpastat.h"
#include "common/util/text.h"

static bool is_same_process(const json_t *a, const json_t *b)
{
	return api_integer(a, "pid") == api_integer(b, "pid") &&
	       api_integer(a, "start_boottime_ms") == api_integer(b, "start_boottime_ms");
}

int jobs_add_exited(struct gpastat *self, json_t *snapshot)
{
	json_t *processes = json_object_get(snapshot, "processes");
	size_t count = json_array_size(processes);
	json_auto_t *reply = NULL;
	int r = api_get(&self->endpoint, "/v1/processes?all=1", &reply, &self->error);

	FOR_EACH_JSON(process, api_lookup(reply, "processes")) {
		size_t place = 0;

		if (!json_is_true(api_lookup(process, "exited")) ||
		    json_array_size(api_lookup(process, "jobs")) == 0)
			continue;
		while (place < count && !is_same_process(json_array_get(processes, place), process))
			place++;
		if (place == count)
			json_array_append(processes, process);
	}
	return r;
}

bool jobs_are_missing(const json_t *snapshot, struct cell *ret_why)
{
	const json_t *source = api_lookup(snapshot, "sources.jobs");

	if (text_matches(api_text(source, "state", ""), "@(ok|partial)"))
		return false;
	*ret_why = format_text(source ? api_text(source, "reason", "no reason given")
				      : "the daemon is too old to see them");
	return true;
}

bool jobs_have_gpu(const struct gpastat *self, const json_t *item)
{
	return !self->selection.gpus ||
	       api_place(self->selection.gpus, api_text(item, "gpu", "")) != NO_PLACE;
}

static int compare_rings(const json_t *a, const json_t *b)
{
	int order = strverscmp(api_text(a, "gpu", ""), api_text(b, "gpu", ""));

	return order ? order : strverscmp(api_text(a, "ring", ""), api_text(b, "ring", ""));
}

static int rank_of(const json_t *row)
{
	return api_text_is(row, "kind", "ring") ? 0 : 1 + json_is_true(api_lookup(row, "exited"));
}

/* Under each ring come the processes that run, and then those that have exited. */
static int compare_rows(const json_t *a, const json_t *b, const void *userdata)
{
	int order = compare_rings(a, b);

	return order ? order : rank_of(a) - rank_of(b);
}

static void add_process_rows(const struct gpastat *self, json_t *rows, const json_t *process)
{
	FOR_EACH_JSON(ring, api_lookup(process, "jobs")) {
		json_t *row;

		if (!jobs_have_gpu(self, ring))
			continue;
		/* clang-format off */
		row = json_pack("{ss sO? sO? sO? sO? sO?}",
			"kind", "process",
			"pid", api_lookup(process, "pid"),
			"user", api_lookup(process, "user"),
			"uid", api_lookup(process, "uid"),
			"name", api_lookup(process, "name"),
			"exited", api_lookup(process, "exited"));
		/* clang-format on */
		json_object_update_missing(row, ring);
		json_array_append_new(rows, row);
	}
}

static bool has_ring(const json_t *rows, const json_t *ring)
{
	FOR_EACH_JSON(row, rows)
		if (compare_rings(row, ring) == 0)
			return true;
	return false;
}

json_t *jobs_rows(const struct gpastat *self, const json_t *snapshot)
{
	bool is_filtered = self->selection.pids || self->selection.users;
	json_t *rows = json_array();

	FOR_EACH_JSON(process, api_lookup(snapshot, "processes"))
		add_process_rows(self, rows, process);
	FOR_EACH_JSON(gpu, api_lookup(snapshot, "gpus"))
		FOR_EACH_JSON(ring, api_lookup(gpu, "rings")) {
			json_auto_t *row =
				json_pack("{ss sn sn sn sn sn sO? sO?}", "kind", "ring", "pid",
					  "user", "uid", "name", "exited", "gpu",
					  api_lookup(gpu, "id"), "ring", api_lookup(ring, "name"));

			json_object_update_missing(row, ring);
			if (!is_filtered || has_ring(rows, row))
				json_array_append(rows, row);
		}
	api_sort(rows, compare_rows, NULL);
	return rows;
}
