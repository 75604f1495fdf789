#include "api/logs.h"

#include "api/hitch.h"
#include "api/reply.h"

struct log_format {
	const char *key;
	bool (*is_wanted)(const void *item, const struct page *page);
	json_t *(*to_json)(const void *item);
	const struct process *with_counters; /* for its frames, or NULL */
};

/* clang-format off */
static json_t *frame_json(const void *item)
{
	const struct frame *frame = item;

	return json_pack("{so so so so so}",
		"frame", value_count(frame->number),
		"window", value_count(frame->window),
		"end_monotonic_us", value_us(frame->end_ns),
		"frame_time_ms", frame->start_ns ? value_ms(frame_time_ns(frame)) : json_null(),
		"swap_time_ms", frame->is_probed ? json_null()
						  : value_ms(frame->end_ns - frame->swap_ns));
}
/* clang-format on */

static json_t *stall_item(const void *item)
{
	return stall_json(item);
}

static json_t *hitch_item(const void *item)
{
	return hitch_json(item);
}

/* In the place and shape that it has in a snapshot. */
static json_t *sample_json(const void *item)
{
	static const struct {
		const struct metric_group *group;
		const char *parent, *list, *id_key;
	} places[] = {
		[ROW_HOST] = { &host_metrics, "host", NULL, NULL },
		[ROW_GPU] = { &gpu_metrics, NULL, "gpus", "id" },
		[ROW_RAPL] = { &rapl_metrics, "host", "rapl", "name" },
		[ROW_BATTERY] = { &battery_metrics, "host", "batteries", "name" },
		[ROW_PROCESS] = { &process_metrics, NULL, "processes", "pid" },
	};
	const struct sample_row *row = item;
	json_t *object = json_object();
	double values[ARRAY_SIZE(row->values)];

	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		values[i] = row->values[i];
	if (places[row->of].id_key)
		json_object_set_new(object, places[row->of].id_key,
				    row->pid ? json_integer(row->pid) : json_string(row->id));
	add_metrics(object, places[row->of].group, values);
	if (row->of == ROW_GPU)
		json_object_set_new(object, "throttle", value_throttle(row->throttle));
	if (places[row->of].list)
		object = json_pack("{s[o]}", places[row->of].list, object);
	if (places[row->of].parent)
		object = json_pack("{so}", places[row->of].parent, object);
	json_object_set_new(object, "time_monotonic_us", value_us(row->time_ns));
	return object;
}

static void add_counters(json_t *object, const struct process *process, const struct frame *frame)
{
	double values[FRAME_WORK_VALUES];
	json_t *counters = json_object();

	frame_work_values(frame, frame_work(process, frame), values);
	add_metrics(counters, &per_frame_metrics, values);
	json_object_set_new(object, frame_metrics.metrics[FRAME_GPU_TIME].key,
			    value_number(values[FRAME_WORK_GPU_TIME]));
	json_object_set_new(object, "counters", counters);
}

static bool is_asked_for(const struct page *page, pid_t pid, uint64_t time_ns)
{
	return (!page->pid || !pid || pid == page->pid) && time_ns / NS_PER_US >= page->since_us;
}

static bool wants_frame(const void *item, const struct page *page)
{
	return is_asked_for(page, 0, ((const struct frame *)item)->end_ns);
}

static bool wants_stall(const void *item, const struct page *page)
{
	const struct stall *stall = item;

	return (page->all || !stall->is_fence) &&
	       is_asked_for(page, stall->process.id.pid, stall->end_ns);
}

static bool wants_hitch(const void *item, const struct page *page)
{
	const struct hitch *hitch = item;

	return !hitch->is_withdrawn && (page->all || !hitch->is_folded) &&
	       is_asked_for(page, hitch->process.id.pid, hitch->frame.end_ns);
}

static bool wants_sample(const void *item, const struct page *page)
{
	const struct sample_row *row = item;

	return is_asked_for(page, row->pid, row->time_ns);
}

static json_t *page_json(const struct ring *ring, const struct log_format *format,
			 const struct page *page)
{
	/* Any other cursor is an earlier daemon's, and all that we hold is new to its owner. */
	bool is_ours = page->cursor >= ring->origin && page->cursor <= ring->end;
	uint64_t at = is_ours ? MAX(page->cursor, ring->begin) : ring->begin;
	uint64_t missed = is_ours ? at - page->cursor : 0;
	json_t *items = json_array();

	for (; at < ring->end; at++) {
		const void *item = ring_at(ring, at);
		json_t *object;

		if (!format->is_wanted(item, page))
			continue;
		if (json_array_size(items) == page->limit)
			break;
		object = format->to_json(item);
		if (format->with_counters)
			add_counters(object, format->with_counters, item);
		json_array_append_new(items, object);
	}
	return json_pack("{si so so sb so}", "schema", API_SCHEMA, format->key, items, "cursor",
			 value_count(at), "more", at < ring->end, "missed_count",
			 value_count(missed));
}

json_t *hitches_json(const struct store *store, const struct page *page)
{
	static const struct log_format format = { "hitches", wants_hitch, hitch_item, NULL };

	return page_json(&store->hitches, &format, page);
}

json_t *stalls_json(const struct store *store, const struct page *page)
{
	static const struct log_format format = { "stalls", wants_stall, stall_item, NULL };

	return page_json(&store->stalls, &format, page);
}

json_t *samples_json(const struct store *store, const struct page *page)
{
	static const struct log_format format = { "samples", wants_sample, sample_json, NULL };

	return page_json(&store->samples, &format, page);
}

json_t *frames_json(const struct process *process, const struct page *page, bool with_counters)
{
	const struct log_format format = { "frames", wants_frame, frame_json,
					   with_counters ? process : NULL };
	json_t *object = page_json(&process->frames, &format, page);

	json_object_set_new(object, "pid", json_integer(process->info.id.pid));
	return object;
}
