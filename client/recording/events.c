/* Decodes hitches, stalls and regions from JSON. */
#include "client/recording/events.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "analysis/hitch-detect.h"
#include "client/lookup.h"
#include "common/model/causes.h"
#include "common/util/clock.h"

/* The sum of two such times fits in 64 bits of nanoseconds. */
#define TIME_MAX_MS 1e12

/* clang-format off */
const struct json_field run_span_fields[] = {
	FIELD_AT(run_span, json, NULL),
	FIELDS(run_span, pid, tid, own_tid, kind, name, thread, start_monotonic_us,
	       end_monotonic_us, duration_ms), { 0 },
};

static const struct json_field gpu_user_fields[] = {
	FIELDS(run_hitch_gpu_user, name, pid, busy_percent), { 0 },
};

const struct json_field run_hitch_fields[] = {
	FIELD_AT(run_hitch, json, NULL), FIELD_AT(run_hitch, first_draw, "context.first_draw"),
	FIELDS(run_hitch, pid, window, frame, frame_time_ms, median_ms, end_monotonic_us, cause,
	       detail, folded), { 0 },
};

const struct json_field hitch_details_fields[] = {
	FIELDS(hitch_details, time_unix_ms, process, gl_function, parts_ms, context.counters,
	       context.overrides, context.all_calls_timed, context.driver_thread.time_ms,
	       context.driver_thread.blocked_ms, missed_vblanks),
	FIELDS(hitch_details, context.gpu.clock_dropped, context.gpu.clock_mhz,
	       context.gpu.usual_clock_mhz, context.gpu.throttle),
	FIELD_AT(hitch_details, context.waited_for_name, "context.waited_for_thread.name"),
	FIELD_LIST(hitch_details, regions, run_span_fields, SIZE_MAX),
	FIELD_LIST(hitch_details, context.kernel_stack, text_fields, SIZE_MAX),
	FIELD_LIST(hitch_details, context.driver_thread.candidates, text_fields, SIZE_MAX),
	FIELD_LIST(hitch_details, context.gpu.other_processes, gpu_user_fields, SIZE_MAX), { 0 },
};
/* clang-format on */

struct run_hitch run_hitch_from(const json_t *json)
{
	struct run_hitch hitch = { 0 };

	fields_decode(run_hitch_fields, json, &hitch);
	if (!*hitch.cause)
		hitch.cause = cause_name(CAUSE_UNKNOWN);
	return hitch;
}

json_t *run_hitch_with_gpu_keys(json_t *json)
{
	json_object_update_missing_new(json, json_pack("{sn sn}", "gpu_wait", "missed_vblanks"));
	return json;
}

double run_hitch_lost_ms(const struct run_hitch *hitch)
{
	return fmax(hitch->frame_time_ms - hitch->median_ms, 0);
}

int hitch_details_decode(const json_t *json, struct hitch_details *ret)
{
	int r = run_stacks_decode(json, &ret->stacks);

	ret->base = run_hitch_from(json);
	return fields_decode(hitch_details_fields, json, ret) < 0 ? -ENOMEM : r;
}

void hitch_details_done(struct hitch_details *details)
{
	run_stacks_done(&details->stacks);
	fields_free(hitch_details_fields, details);
}

static bool is_time(double ms)
{
	return ms >= 0 && ms <= TIME_MAX_MS;
}

json_t *run_hitch_other_causes(const struct run_hitch *hitch)
{
	json_t *causes = json_object_get(hitch->json, "other_causes");

	if (json_is_array(causes))
		return json_incref(causes);
	/* Recordings of 0.1.0 lack the list, so use the parts that are a hitch by themselves. */
	causes = json_array();
	FOR_EACH_JSON_MEMBER(name, part, json_object_get(hitch->json, "parts_ms")) {
		double ms = json_number_value(part);

		if (is_time(ms) && is_time(hitch->median_ms) && strcmp(hitch->cause, name) != 0 &&
		    hitch_stands_out(&default_hitch_rule, (uint64_t)(ms * NS_PER_MS),
				     (uint64_t)(hitch->median_ms * NS_PER_MS)))
			json_array_append_new(causes, json_string(name));
	}
	return causes;
}
