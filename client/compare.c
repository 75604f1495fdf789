#include "client/compare.h"

#include "client/lookup.h"
#include "common/json-number.h"

#define COMPARISON_SCHEMA 1
/* So that a change of exactly the limit passes, however it was rounded. */
#define TOLERANCE 1e-9
/* So much of a run must have had the same overrides, or none. */
#define UNIFORM_SHARE 0.99
/* The same hitches vary in length from run to run, so only a rise beyond this counts. */
#define HITCH_LENGTH_FACTOR 2

const struct compared_figure compared_figures[] = {
	{ "frames.sample_count", "Frames", UNIT_COUNT, NO_THRESHOLD },
	{ "frames.fps", "Average fps", UNIT_FPS, THRESHOLD_FPS_DROP },
	{ "frames.low_1_fps", "1% low", UNIT_FPS, THRESHOLD_LOW_DROP },
	{ "frames.low_0_1_fps", "0.1% low", UNIT_FPS, NO_THRESHOLD },
	{ "frames.frame_time_p50_ms", "Median frame", UNIT_MS, NO_THRESHOLD },
	{ "frames.frame_time_p99_ms", "99th percentile", UNIT_MS, THRESHOLD_P99_RISE },
	{ "frames.frame_time_max_ms", "Longest frame", UNIT_MS, NO_THRESHOLD },
	{ "hitches.per_minute", "Hitches a minute", UNIT_MEAN, THRESHOLD_HITCH_RISE },
	{ "hitches.lost_ms", "Time lost", UNIT_MS, THRESHOLD_TIME_LOST },
	{ "cpu.process_percent.mean", "Program's CPU%", UNIT_PERCENT, NO_THRESHOLD },
	{ "cpu.busy_percent.mean", "Machine's CPU%", UNIT_PERCENT, NO_THRESHOLD },
	{ "gpu.busy_percent.mean", "GPU busy%", UNIT_PERCENT, NO_THRESHOLD },
	{ "power.gpu_w", "GPU power", UNIT_WATTS, NO_THRESHOLD },
	{ "power.cpu_w", "CPU power", UNIT_WATTS, NO_THRESHOLD },
	{ 0 },
};

/* By how much the second is worse, in the unit of the threshold's limit. */
static double worsening(enum threshold threshold, double a, double b)
{
	if (threshold == THRESHOLD_HITCH_RISE || threshold == THRESHOLD_TIME_LOST)
		return b - a;
	return (threshold == THRESHOLD_P99_RISE ? b - a : a - b) * 100 / a;
}

/* How long the run would have been without hitches. Freezes must not dilute their own rate. */
static double usual_duration_ms(const json_t *report)
{
	return api_number(report, "frames.sample_count") *
	       api_number(report, "frames.frame_time_p50_ms");
}

/*
 * A count alone would pass a run whose stalls have become freezes. So B may have A's rate of
 * hitches and `rise` more, but on average not much longer ones. NAN if A has none to go by.
 */
static double allowed_rise_of_time_lost(const json_t *a, const json_t *b, double rise)
{
	double count = api_number(a, "hitches.total_count"),
	       lost_ms = api_number(a, "hitches.lost_ms");
	double allowed = count * fmax(usual_duration_ms(b) / usual_duration_ms(a), 1) +
			 rise * api_number(b, "duration_s") / 60;

	return HITCH_LENGTH_FACTOR * allowed * lost_ms / count - lost_ms;
}

static double limit_of(enum threshold threshold, const double limits[static THRESHOLDS],
		       const json_t *a, const json_t *b)
{
	if (threshold == THRESHOLD_TIME_LOST)
		return allowed_rise_of_time_lost(a, b, limits[THRESHOLD_HITCH_RISE]);
	return threshold == NO_THRESHOLD ? NAN : limits[threshold];
}

static void add_causes(json_t *causes, const json_t *report, const char *side)
{
	const json_t *row;
	size_t i;

	json_array_foreach(api_lookup(report, "hitches.causes"), i, row) {
		const char *cause = api_text(row, "cause", "");

		if (!json_object_get(causes, cause))
			json_object_set_new(causes, cause, json_pack("{si si}", "a", 0, "b", 0));
		json_object_set(json_object_get(causes, cause), side,
				json_object_get(row, "count"));
	}
}

/* True if the overrides changed during the run, as in a diagnosis, and so bend its figures. */
static bool is_mixed(const json_t *report)
{
	double plain = 1;
	const json_t *set;
	size_t i;

	json_array_foreach(api_lookup(report, "overrides"), i, set) {
		double frames =
			api_number(set, "frame_count") / api_number(report, "frames.sample_count");
		double time = api_number(set, "duration_s") / api_number(report, "duration_s");

		if (frames >= UNIFORM_SHARE)
			return false;
		plain -= fmax(frames, time);
	}
	return plain < UNIFORM_SHARE;
}

int compare_reports(json_t *a, json_t *b, const double limits[static THRESHOLDS], json_t **ret,
		    struct client_error *error)
{
	json_auto_t *figures = json_array(), *causes = json_null();
	bool regressed = false;

	for (const struct compared_figure *figure = compared_figures; figure->key; figure++) {
		double before = api_number(a, figure->key), after = api_number(b, figure->key);
		double limit = limit_of(figure->threshold, limits, a, b);
		bool is_worse = worsening(figure->threshold, before, after) > limit + TOLERANCE;
		bool is_needed = !isnan(limit) || figure->threshold == THRESHOLD_FPS_DROP;

		/* A check that cannot be made must not pass. */
		if (is_needed && (isnan(before) || isnan(after)))
			return client_fail(error, -ENODATA, "cannot compare %s: %s has %s",
					   figure->key, api_text(isnan(before) ? a : b, "file", ""),
					   figure->threshold == THRESHOLD_HITCH_RISE
						   ? "only a sample of its frames"
						   : "no frames");
		if (!isnan(limit) && (is_mixed(a) || is_mixed(b)))
			return client_fail(
				error, -ENODATA,
				"cannot compare %s: a part of %s ran under overrides, a "
				"capture or a breakpoint. Record it again without them, or "
				"set the limits to 'off'",
				figure->key, api_text(is_mixed(a) ? a : b, "file", ""));
		regressed |= is_worse;
		/* clang-format off */
		json_array_append_new(figures, json_pack("{ss so so so so sb}",
			"key", figure->key,
			"a", value_number(before),
			"b", value_number(after),
			"change_percent", value_number((after - before) * 100 / before),
			"limit", value_number(limit),
			"regressed", is_worse));
		/* clang-format on */
	}
	if (api_text_is(a, "format", "gpad") && api_text_is(b, "format", "gpad")) {
		causes = json_object();
		add_causes(causes, a, "a");
		add_causes(causes, b, "b");
	}
	*ret = json_pack("{si sb sO sO sO sO}", "schema", COMPARISON_SCHEMA, "regressed", regressed,
			 "figures", figures, "hitch_causes", causes, "a", a, "b", b);
	return 0;
}
