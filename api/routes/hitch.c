/* Builds the JSON of a hitch with its context, and of a stall. */
#include "api/routes/hitch.h"

#include <string.h>

#include "api/reply.h"
#include "api/routes/jobs.h"
#include "common/model/stack-report.h"
#include "common/util/clock.h"

/* Under this share of the usual clock, a GPU has slowed down. Boost alone varies by less. */
#define CLOCK_DROP_SHARE 0.85

static json_t *stack_json(const char *names)
{
	json_t *list = names ? json_array() : json_null();

	for (size_t length; names && *names; names += length + (names[length] == ' ')) {
		length = strcspn(names, " ");
		json_array_append_new(list, json_stringn(names, length));
	}
	return list;
}

static json_t *counters_json(const struct hitch *hitch)
{
	json_t *object;

	if (!frame_counts_get(&hitch->counts, COUNT_CALLS) ||
	    !frame_counts_get(&hitch->usual_counts, COUNT_CALLS))
		return json_null();
	object = json_object();
	for (enum frame_counter i = 0; i < FRAME_COUNTERS; i++) {
		uint64_t count = frame_counts_get(&hitch->counts, i);
		uint64_t usual = frame_counts_get(&hitch->usual_counts, i);

		if (count || usual)
			json_object_set_new(object, per_frame_metrics.metrics[i].key,
					    json_pack("{so so}", "frame", value_count(count),
						      "usual", value_count(usual)));
	}
	return object;
}

/* clang-format off */
json_t *stall_json(const struct stall *stall, const struct wall_clock *clock)
{
	return json_pack("{si ss si ss ss ss so so so so so so so}",
		"pid", stall->process.id.pid,
		"process", stall->process.name,
		"tid", stall->tid,
		"thread", stall->thread_name,
		"kind", cause_name(stall_cause(stall)),
		"name", stall->ioctl.name,
		"gpu", value_text(stall->ioctl.gpu),
		"duration_ms", value_ms(stall->busy_ns),
		"count", value_count(stall->calls),
		"kernel_stack", stack_json(stall->stack),
		"time_unix_ms", value_count(wall_clock_unix_ms(clock, stall->end_ns)),
		"start_monotonic_us", value_us(stall->start_ns),
		"end_monotonic_us", value_us(stall->end_ns));
}

static json_t *ioctl_json(const struct hitch_ioctl *entry)
{
	return json_pack("{ss so so so si sb sb}",
		"name", entry->ioctl.name,
		"gpu", value_text(entry->ioctl.gpu),
		"duration_ms", value_ms(entry->overlap_ns),
		"count", value_count(entry->calls),
		"tid", entry->tid,
		"render_thread", entry->render_thread,
		"waited_for", entry->is_awaited);
}

static json_t *gpu_json(const struct hitch_gpu *gpu, const struct viewer *viewer)
{
	bool has_clocks = !isnan(gpu->clock_mhz) && !isnan(gpu->usual_clock_mhz);
	json_t *rivals;

	if (!*gpu->id)
		return json_null();
	rivals = json_array();
	for (const struct gpu_rival *r = gpu->rivals; r < gpu->rivals + gpu->rival_count; r++)
		if (access_may_see(viewer, r->uid, VISIBLE_SUMMARY))
			json_array_append_new(rivals, json_pack("{si ss so}",
				"pid", r->pid,
				"name", r->name,
				"busy_percent", value_number(r->busy_percent)));
	return json_pack("{ss so so so so so so}",
		"id", gpu->id,
		"busy_percent", value_number(gpu->busy_percent),
		"clock_mhz", value_number(gpu->clock_mhz),
		"usual_clock_mhz", value_number(gpu->usual_clock_mhz),
		"clock_dropped", has_clocks
			? json_boolean(gpu->clock_mhz < CLOCK_DROP_SHARE * gpu->usual_clock_mhz)
			: json_null(),
		"throttle", value_throttle(gpu->throttle),
		"other_processes", rivals);
}

static json_t *hitch_regions_json(const struct hitch *hitch)
{
	json_t *list = json_array();

	for (const struct hitch_region *r = hitch->regions; r < hitch->regions + hitch->region_count; r++)
		json_array_append_new(list, json_pack("{ss ss si so so}",
			"name", r->name,
			"kind", r->is_marker ? "marker" : "region",
			"depth", r->depth,
			"duration_ms", value_ms(r->overlap_ns),
			"count", value_count(r->count)));
	return list;
}

static json_t *driver_thread_json(const struct hitch *hitch)
{
	json_t *candidates;

	if (hitch->queue_wait_ns < NS_PER_US)
		return json_null();
	candidates = json_array();
	for (size_t i = 0; i < hitch->candidate_count; i++)
		json_array_append_new(candidates, json_string(hitch->candidates[i]));
	return json_pack("{so so so}",
		"time_ms", value_ms(hitch->queue_wait_ns),
		"blocked_ms", hitch->has_queue_blocked ? value_ms(hitch->queue_blocked_ns)
						       : json_null(),
		"candidates", candidates);
}

/* Whether neither a later sample nor its stacks can add to the hitch. */
static bool is_settled(const struct hitch *hitch)
{
	uint64_t now_ns = monotonic_ns();

	return (hitch->is_settled || now_ns > hitch->frame.end_ns + CONTEXT_DISTANCE_NS) &&
	       !hitch_awaits_stacks(hitch, now_ns);
}

static json_t *context_json(const struct hitch *hitch, const struct viewer *viewer)
{
	return json_pack("{so so so so so sb so sb sb}",
		"gpu", gpu_json(&hitch->gpu, viewer),
		"counters", counters_json(hitch),
		"kernel_stack", stack_json(hitch->stack),
		"waited_for_thread", hitch->awaited_tid
			? json_pack("{si ss}", "tid", hitch->awaited_tid, "name", hitch->awaited_name)
			: json_null(),
		"driver_thread", driver_thread_json(hitch),
		"first_draw", hitch->is_first_draw,
		"overrides", value_marks(hitch->frame.marks),
		"all_calls_timed", hitch->frame.all_calls_timed,
		"settled", is_settled(hitch));
}

json_t *hitch_json(const struct hitch *hitch, const struct viewer *viewer,
		   const struct wall_clock *clock)
{
	json_t *parts = json_object(), *ioctls = json_array(), *other_causes = json_array();

	for (enum cause cause = 0; cause < CAUSES; cause++)
		if (hitch->parts_ns[cause] >= NS_PER_US)
			json_object_set_new(parts, cause_name(cause),
					    value_ms(hitch->parts_ns[cause]));
	for (size_t i = 0; i < hitch->other_cause_count; i++)
		json_array_append_new(other_causes, json_string(cause_name(hitch->other_causes[i])));
	for (size_t i = 0; i < hitch->ioctl_count; i++)
		json_array_append_new(ioctls, ioctl_json(&hitch->ioctls[i]));

	return json_pack("{si ss so so so so ss so so so so so so so so so sb so so}",
		"pid", hitch->process.id.pid,
		"process", hitch->process.name,
		"window", value_count(hitch->frame.window),
		"frame", value_count(hitch->frame.number),
		"frame_time_ms", value_ms(frame_time_ns(&hitch->frame)),
		"median_ms", value_ms(hitch->median_ns),
		"cause", cause_name(hitch->cause),
		"other_causes", other_causes,
		"detail", value_text(hitch->stall_name ? hitch->stall_name : hitch->function),
		"gl_function", value_text(hitch->function),
		"parts_ms", parts,
		"ioctls", ioctls,
		"regions", hitch_regions_json(hitch),
		"gpu_wait", gpu_wait_json(&hitch->gpu_wait, viewer),
		"missed_vblanks", hitch->frame.has_display ? value_count(hitch->frame.missed_vblanks) : json_null(),
		"context", context_json(hitch, viewer),
		"folded", hitch->is_folded,
		"time_unix_ms", value_count(wall_clock_unix_ms(clock, hitch->frame.end_ns)),
		"end_monotonic_us", value_us(hitch->frame.end_ns));
}
/* clang-format on */

void hitch_add_stacks(json_t *object, const struct hitch *hitch, const struct viewer *viewer,
		      const struct stack_log *log)
{
	if (access_may_see_stacks(viewer, hitch->process.uid))
		stack_report_add_keys(object, stack_log_find(log, hitch),
				      hitch_lacks_report(hitch, monotonic_ns()));
	else
		stack_report_add_keys(object, NULL, NO_STACK_HIDDEN);
}
