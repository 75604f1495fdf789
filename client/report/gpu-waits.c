/* Sums up who cost a program how much time on the GPU in its hitches. */
#include "client/report/gpu-waits.h"

#include <string.h>

#include "client/lookup.h"
#include "common/util/json-number.h"
#include "common/util/macros.h"
#include "common/util/text.h"

/* The daemon rounds each time to a microsecond, so less than this is no remainder. */
#define ROUNDING_MS 0.005

void gpu_wait_tally_done(struct gpu_wait_tally *tally)
{
	free(take_ptr(tally->rows));
}

static struct gpu_wait_row *find_row(struct gpu_wait_tally *tally, const struct gpu_wait_row *like)
{
	for (size_t i = 0; i < tally->count; i++) {
		struct gpu_wait_row *row = &tally->rows[i];

		if (row->reason == like->reason && row->is_attributed == like->is_attributed &&
		    row->pid == like->pid && strcmp(row->name, like->name) == 0)
			return row;
	}
	return NULL;
}

static int add_row(struct gpu_wait_tally *tally, struct gpu_wait_row more)
{
	struct gpu_wait_row *sum = find_row(tally, &more);

	if (!sum && tally->count >= GPU_WAIT_ROWS_MAX) {
		more = (struct gpu_wait_row){
			more.reason, false, -1, "", more.count, more.time_ms
		};
		sum = find_row(tally, &more);
	}
	if (sum) {
		sum->count += more.count;
		sum->time_ms += more.time_ms;
		return 0;
	}
	if (ARRAY_GROW(tally->rows, tally->capacity, tally->count + 1) < 0)
		return -ENOMEM;
	tally->rows[tally->count++] = more;
	return 0;
}

/* Blockers that ran at the same time divide the part between them, so that the rows add up to it.
 */
static int add_part(struct gpu_wait_tally *tally, enum gpu_wait_part reason,
		    const struct run_wait_part *part)
{
	double named_ms = 0;

	for (size_t i = 0; i < part->blocker_count; i++)
		named_ms += part->blockers[i].time_ms;
	for (size_t i = 0; i < part->blocker_count; i++) {
		const struct run_blocker *blocker = &part->blockers[i];
		struct gpu_wait_row row = {
			reason, true, blocker->pid,
			"",     1,    blocker->time_ms * fmin(part->time_ms / named_ms, 1)
		};

		text_copy(row.name, sizeof(row.name), blocker->name);
		if (row.time_ms > 0 && add_row(tally, row) < 0)
			return -ENOMEM;
	}
	if (part->time_ms - named_ms < ROUNDING_MS)
		return 0;
	return add_row(tally,
		       (struct gpu_wait_row){ reason, false, -1, "", 1, part->time_ms - named_ms });
}

int gpu_wait_tally_add(struct gpu_wait_tally *tally, const json_t *hitch)
{
	int64_t missed = bounded_integer(json_object_get(hitch, "missed_vblanks"), UINT32_MAX);
	struct run_gpu_wait wait;
	int r = 0;

	tally->knows_vblanks |= missed >= 0;
	tally->missed_vblanks += (double)MAX(missed, 0);
	if (!run_gpu_wait_decode(hitch, &wait))
		return 0;
	for (enum gpu_wait_part reason = 0; r >= 0 && reason < GPU_WAIT_PARTS; reason++)
		r = add_part(tally, reason, &wait.parts[reason]);
	return r;
}

int gpu_wait_tally_merge(struct gpu_wait_tally *sum, const struct gpu_wait_tally *more)
{
	int r = 0;

	sum->knows_vblanks |= more->knows_vblanks;
	sum->missed_vblanks += more->missed_vblanks;
	for (size_t i = 0; r >= 0 && i < more->count; i++)
		r = add_row(sum, more->rows[i]);
	return r;
}

/* A row of a comparison has its times as "a_ms" and "b_ms". */
static double longest_ms(const json_t *row)
{
	return fmax(api_number(row, "time_ms"),
		    fmax(api_number(row, "a_ms"), api_number(row, "b_ms")));
}

static int longest_first(const json_t *a, const json_t *b, const void *userdata)
{
	return (longest_ms(a) < longest_ms(b)) - (longest_ms(a) > longest_ms(b));
}

json_t *gpu_wait_tally_rows(const struct gpu_wait_tally *tally)
{
	json_t *rows = json_array();

	for (size_t i = 0; i < tally->count; i++) {
		const struct gpu_wait_row *row = &tally->rows[i];

		/* clang-format off */
		json_array_append_new(rows, json_pack("{ss sb so so sI so}",
			"reason", gpu_wait_reason_name(row->reason),
			"attributed", row->is_attributed,
			"pid", row->pid < 0 ? json_null() : json_integer(row->pid),
			"name", value_text(row->name),
			"count", (json_int_t)row->count,
			"time_ms", value_number(row->time_ms)));
		/* clang-format on */
	}
	api_sort(rows, longest_first, NULL);
	return rows;
}

struct gpu_wait_text gpu_wait_row_text(const json_t *row)
{
	const struct run_wait_part part = {
		.time_ms = NAN,
		.blockers = { { bounded_integer(json_object_get(row, "pid"), INT32_MAX),
				api_text(row, "name", ""), 0 } },
		.blocker_count = json_is_true(json_object_get(row, "attributed")),
	};

	return gpu_wait_part_text(gpu_wait_reason_named(api_text(row, "reason", "")), &part);
}

/* A process has another pid in each run. */
static void add_changes(json_t *by_name, const json_t *rows, const char *key)
{
	FOR_EACH_JSON(row, rows) {
		json_auto_t *change = json_copy(row);
		struct gpu_wait_text name;
		json_t *sum;

		json_object_del(change, "pid");
		json_object_del(change, "count");
		json_object_del(change, "time_ms");
		name = gpu_wait_row_text(change);
		if (!json_object_get(by_name, name.text))
			json_object_set(by_name, name.text, change);
		sum = json_object_get(by_name, name.text);
		json_object_set_new(
			sum, key,
			value_number(fmax(api_number(sum, key), 0) + api_number(row, "time_ms")));
	}
}

json_t *gpu_wait_changes(const json_t *a, const json_t *b)
{
	json_auto_t *by_name = json_object(), *none = NULL;
	json_t *changes;

	if (!json_is_array(a) && !json_is_array(b))
		return json_null();
	add_changes(by_name, a, "a_ms");
	add_changes(by_name, b, "b_ms");
	none = json_pack("{so so}", "a_ms", value_number(json_is_array(a) ? 0 : NAN), "b_ms",
			 value_number(json_is_array(b) ? 0 : NAN));
	changes = json_array();
	FOR_EACH_JSON_MEMBER(name, change, by_name) {
		json_object_update_missing(change, none);
		json_array_append(changes, change);
	}
	api_sort(changes, longest_first, NULL);
	return changes;
}
