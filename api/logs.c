#include "api/logs.h"

#include "api/reply.h"

struct log_format {
	const char *key;
	bool (*is_wanted)(const void *item, pid_t pid); /* NULL: all are. Pid 0 is any */
	json_t *(*to_json)(const void *item);
	const struct process *with_counters; /* for its frames, or NULL */
};

static json_t *value_us(uint64_t ns)
{
	return value_count(ns / NS_PER_US);
}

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

static json_t *stall_json(const void *item)
{
	const struct stall *stall = item;

	return json_pack("{si ss si ss so so so so so so}",
		"pid", stall->process.id.pid,
		"process", stall->process.name,
		"tid", stall->tid,
		"name", stall->ioctl.name,
		"gpu", value_text(stall->ioctl.gpu),
		"duration_ms", value_ms(stall->busy_ns),
		"count", value_count(stall->calls),
		"time_unix_ms", value_count(unix_ms_at(stall->end_ns)),
		"start_monotonic_us", value_us(stall->start_ns),
		"end_monotonic_us", value_us(stall->end_ns));
}

static json_t *hitch_ioctl_json(const struct hitch_ioctl *entry)
{
	return json_pack("{ss so so so si sb}",
		"name", entry->ioctl.name,
		"gpu", value_text(entry->ioctl.gpu),
		"duration_ms", value_ms(entry->overlap_ns),
		"count", value_count(entry->calls),
		"tid", entry->tid,
		"render_thread", entry->render_thread);
}

static json_t *hitch_json(const void *item)
{
	const struct hitch *hitch = item;
	json_t *parts = json_object(), *ioctls = json_array();

	for (enum cause cause = 0; cause < CAUSES; cause++)
		if (hitch->parts_ns[cause] >= NS_PER_US)
			json_object_set_new(parts, cause_name(cause),
					    value_ms(hitch->parts_ns[cause]));
	for (size_t i = 0; i < hitch->ioctl_count; i++)
		json_array_append_new(ioctls, hitch_ioctl_json(&hitch->ioctls[i]));

	return json_pack("{si ss so so so so ss so so so so so so}",
		"pid", hitch->process.id.pid,
		"process", hitch->process.name,
		"window", value_count(hitch->frame.window),
		"frame", value_count(hitch->frame.number),
		"frame_time_ms", value_ms(frame_time_ns(&hitch->frame)),
		"median_ms", value_ms(hitch->median_ns),
		"cause", cause_name(hitch->cause),
		"detail", value_text(hitch->detail),
		"gl_function", value_text(hitch->gl_function),
		"parts_ms", parts,
		"ioctls", ioctls,
		"time_unix_ms", value_count(unix_ms_at(hitch->frame.end_ns)),
		"end_monotonic_us", value_us(hitch->frame.end_ns));
}
/* clang-format on */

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

static bool stall_is_of(const void *item, pid_t pid)
{
	return !pid || ((const struct stall *)item)->process.id.pid == pid;
}

static bool hitch_is_of(const void *item, pid_t pid)
{
	const struct hitch *hitch = item;

	return !hitch->is_withdrawn && (!pid || hitch->process.id.pid == pid);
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

		if (format->is_wanted && !format->is_wanted(item, page->pid))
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
	static const struct log_format format = { "hitches", hitch_is_of, hitch_json, NULL };

	return page_json(&store->hitches, &format, page);
}

json_t *stalls_json(const struct store *store, const struct page *page)
{
	static const struct log_format format = { "stalls", stall_is_of, stall_json, NULL };

	return page_json(&store->stalls, &format, page);
}

json_t *frames_json(const struct process *process, const struct page *page, bool with_counters)
{
	const struct log_format format = { "frames", NULL, frame_json,
					   with_counters ? process : NULL };
	json_t *object = page_json(&process->frames, &format, page);

	json_object_set_new(object, "pid", json_integer(process->info.id.pid));
	return object;
}
