/* Builds the JSON of what the GPU scheduler and the displays did. */
#include "api/routes/jobs.h"

#define REASON_KEY(id, reason, time) reason,
#define TIME_KEY(id, reason, time) time,

static json_t *count_or_null(uint64_t count)
{
	return count ? value_count(count) : json_null();
}

static json_t *us_or_null(uint64_t time_ns)
{
	return time_ns ? value_us(time_ns) : json_null();
}

static json_t *pid_json(const struct submitter *submitter)
{
	return count_or_null((uint64_t)submitter->info.id.pid);
}

static json_t *name_json(const struct submitter *submitter)
{
	return value_text(submitter->is_kernel ? "kernel" : submitter->info.name);
}

/* clang-format off */
json_t *job_json(const struct job *job, const struct wall_clock *clock)
{
	return json_pack("{so so so so so ss ss so so so so so so so so so so}",
		"id", value_count(job->id),
		"pid", pid_json(&job->submitter),
		"process", name_json(&job->submitter),
		"tid", count_or_null(job->submitter.info.id.pid ? (uint64_t)job->tid : 0),
		"gpu", value_text(job->ring->gpu),
		"ring", job->ring->name,
		"kind", job->is_memory_move ? "memory_move" : "work",
		"ioctl", value_text(job->ioctl),
		"ioctl_monotonic_us", us_or_null(job->ioctl_ns),
		"queued_monotonic_us", value_us(job->queued_ns),
		"scheduled_monotonic_us", value_us(job->scheduled_ns),
		"start_monotonic_us", value_us(job->start_ns),
		"end_monotonic_us", value_us(job->end_ns),
		"queued_ms", value_ms(job->start_ns - job->queued_ns),
		"running_ms", value_ms(job->end_ns - job->start_ns),
		"depends_on", count_or_null(job->depends_on),
		"time_unix_ms", value_count(wall_clock_unix_ms(clock, job->end_ns)));
}

json_t *display_event_json(const struct display_event *event)
{
	return json_pack("{ss so so so so so so so}",
		"kind", event->is_flip ? "flip" : "vblank",
		"gpu", value_text(event->display->gpu),
		"crtc", value_count(event->display->crtc),
		"sequence", count_or_null(event->sequence),
		"time_monotonic_us", value_us(event->time_ns),
		"pid", pid_json(&event->submitter),
		"process", name_json(&event->submitter),
		"requested_monotonic_us", us_or_null(event->requested_ns));
}
/* clang-format on */

static json_t *known_list(const struct store *store, json_t *list)
{
	if (json_array_size(list) > 0 || store->sources[SOURCE_JOBS].state == SOURCE_OK)
		return list;
	json_decref(list);
	return json_null();
}

json_t *gpu_rings_json(const struct store *store, const char *gpu)
{
	json_t *list = json_array();

	for (size_t i = 0; i < store->jobs.ring_count; i++) {
		const struct gpu_ring *ring = store->jobs.rings[i];

		if (!isnan(ring->figures.values[JOB_COUNT]) && strcmp(ring->gpu, gpu) == 0)
			append_row(list, json_pack("{ss}", "name", ring->name), &ring_metrics,
				   ring->figures.values);
	}
	return known_list(store, list);
}

json_t *process_jobs_json(const struct store *store, const struct process *process)
{
	json_t *list = json_array();

	for (size_t i = 0; i < process->jobs.count; i++) {
		const struct process_ring *item = &process->jobs.items[i];

		append_row(list,
			   json_pack("{so ss}", "gpu", value_text(item->ring->gpu), "ring",
				     item->ring->name),
			   &job_metrics, item->figures.values);
	}
	return known_list(store, list);
}

/* That some process was in the way is the frame's own data. Which one it was is not. */
static json_t *blockers_json(const struct gpu_blockers *blockers, const struct viewer *viewer)
{
	static const struct submitter hidden;
	json_t *list = json_array();

	for (size_t i = 0; i < blockers->count; i++) {
		const struct submitter *submitter = &blockers->items[i].submitter;

		if (!submitter->is_kernel &&
		    !access_may_see(viewer, submitter->info.uid, VISIBLE_SUMMARY))
			submitter = &hidden;
		json_array_append_new(list, json_pack("{so so so}", "pid", pid_json(submitter),
						      "name", name_json(submitter), "time_ms",
						      value_ms(blockers->items[i].time_ns)));
	}
	return list;
}

json_t *gpu_wait_json(const struct gpu_wait *wait, const struct viewer *viewer)
{
	static const char *const reasons[] = { GPU_WAIT_TABLE(REASON_KEY) };
	static const char *const times[] = { GPU_WAIT_TABLE(TIME_KEY) };
	json_t *object;

	if (!wait || !wait->ring)
		return json_null();
	object = json_pack("{ss so ss}", "reason", reasons[wait->reason], "gpu",
			   value_text(wait->ring->gpu), "ring", wait->ring->name);
	for (enum gpu_wait_part part = 0; part < GPU_WAIT_PARTS; part++)
		json_object_set_new(object, times[part], value_ms(wait->parts_ns[part]));
	json_object_set_new(object, "behind", blockers_json(&wait->behind, viewer));
	json_object_set_new(object, "depends_on", blockers_json(&wait->depends_on, viewer));
	json_object_set_new(object, "shared_with", blockers_json(&wait->shared_with, viewer));
	return object;
}
