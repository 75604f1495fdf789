/* Compares the reports of two runs, and applies the limits. */
#include "client/report/compare.h"

#include <string.h>

#include "client/lookup.h"
#include "client/report/gpu-waits.h"
#include "client/report/place-changes.h"
#include "client/report/report.h"
#include "client/report/summary.h"
#include "common/util/json-number.h"
#include "common/util/text.h"

#define COMPARISON_SCHEMA 1
/* So that a change of exactly the limit passes, however it was rounded. */
#define TOLERANCE 1e-9
/* This share of a run's frames must have had the same overrides, or none. */
#define UNIFORM_SHARE 0.99
/* The same hitches vary in length from run to run, so only a rise beyond this counts. */
#define HITCH_LENGTH_FACTOR 2

static const struct compared_figure compared_figures[] = {
	{ "frames.sample_count", "Frames", UNIT_COUNT, NO_THRESHOLD, OF_LIKE_ROWS },
	{ "frames.fps", "Average fps", UNIT_FPS, THRESHOLD_FPS_DROP, OF_ANY_ROWS },
	{ "frames.low_1_fps", "1% low", UNIT_FPS, THRESHOLD_LOW_DROP, OF_LIKE_ROWS },
	{ "frames.low_0_1_fps", "0.1% low", UNIT_FPS, NO_THRESHOLD, OF_LIKE_ROWS },
	{ "frames.frame_time_p50_ms", "Median frame", UNIT_MS, NO_THRESHOLD, OF_LIKE_ROWS },
	{ "frames.frame_time_p99_ms", "99th percentile", UNIT_MS, THRESHOLD_P99_RISE,
	  OF_LIKE_ROWS },
	{ "frames.frame_time_max_ms", "Longest frame", UNIT_MS, NO_THRESHOLD, OF_LIKE_ROWS },
	{ "hitches.per_minute", "Hitches a minute", UNIT_MEAN, THRESHOLD_HITCH_RISE, OF_ANY_ROWS },
	{ "hitches.lost_ms", "Time lost", UNIT_MS, THRESHOLD_TIME_LOST, OF_ANY_ROWS },
	{ "cpu.process_percent.mean", "Program's CPU%", UNIT_PERCENT, NO_THRESHOLD, OF_ANY_RUN },
	{ "cpu.busy_percent.mean", "Machine's CPU%", UNIT_PERCENT, NO_THRESHOLD, OF_ANY_RUN },
	{ "gpu.busy_percent.mean", "GPU busy%", UNIT_PERCENT, NO_THRESHOLD, OF_ANY_RUN },
	{ "power.gpu_w", "GPU power", UNIT_WATTS, NO_THRESHOLD, OF_ANY_RUN },
	{ "power.cpu_w", "CPU power", UNIT_WATTS, NO_THRESHOLD, OF_ANY_RUN },
	/* More generated frames must not make up for a slower program. */
	{ "rendered.frames.fps", "Rendered fps", UNIT_FPS, THRESHOLD_FPS_DROP, OF_OTHER_SERIES },
	{ "displayed.frames.fps", "Displayed fps", UNIT_FPS, NO_THRESHOLD, OF_OTHER_SERIES },
};

/* One of the two runs. */
struct side {
	struct run_summary run;
	const struct series_summary *series; /* the one that is compared */
};

const struct compared_figure *compared_figure(const char *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(compared_figures); i++)
		if (strcmp(compared_figures[i].key, key) == 0)
			return &compared_figures[i];
	return NULL;
}

/* By how much the second is worse, in the unit of the threshold's limit. */
static double worsening(enum threshold threshold, double a, double b)
{
	if (threshold == THRESHOLD_HITCH_RISE || threshold == THRESHOLD_TIME_LOST)
		return b - a;
	return (threshold == THRESHOLD_P99_RISE ? b - a : a - b) * 100 / a;
}

/* How long the run would have been without hitches. Freezes must not dilute their own rate. */
static double usual_duration_ms(const struct series_summary *series)
{
	return series->frames.sample_count * series->frames.frame_time_p50_ms;
}

/*
 * A count alone would pass a run whose stalls have become freezes. So B may have A's rate of
 * hitches and `rise` more, but on average not much longer ones. NAN if A has none to go by.
 */
static double allowed_rise_of_time_lost(const struct series_summary *a,
					const struct series_summary *b, double rise)
{
	double count = a->hitches.total_count, lost_ms = a->hitches.lost_ms;
	double allowed = count * fmax(usual_duration_ms(b) / usual_duration_ms(a), 1) +
			 rise * b->duration_s / 60;

	return HITCH_LENGTH_FACTOR * allowed * lost_ms / count - lost_ms;
}

static double limit_of(enum threshold threshold, const double limits[static THRESHOLDS],
		       const struct side *a, const struct side *b)
{
	if (threshold == THRESHOLD_TIME_LOST)
		return allowed_rise_of_time_lost(a->series, b->series,
						 limits[THRESHOLD_HITCH_RISE]);
	return threshold == NO_THRESHOLD ? NAN : limits[threshold];
}

static void add_causes(json_t *causes, const struct run_summary *run, const char *side)
{
	FOR_EACH_ELEMENT(row, run->own.hitches.causes) {
		if (!json_object_get(causes, row->cause))
			json_object_set_new(causes, row->cause,
					    json_pack("{si si}", "a", 0, "b", 0));
		json_object_set_new(json_object_get(causes, row->cause), side,
				    value_number(row->count));
	}
}

/* True if the overrides changed during the run, as in a diagnosis, which distorts its figures. */
static bool is_mixed(const struct run_summary *run)
{
	double plain = 1;

	FOR_EACH_ELEMENT(set, run->overrides) {
		double frames = set->frame_count / run->own.frames.sample_count;

		if (frames >= UNIFORM_SHARE)
			return false;
		plain -= fmax(frames, set->duration_s / run->own.duration_s);
	}
	return plain < UNIFORM_SHARE;
}

/* NULL if the run lacks that series. */
static const struct series_summary *series_in(const struct run_summary *run, enum run_series series)
{
	if (run_series_named(run->series) == series)
		return &run->own;
	return json_is_object(run->by_series[series].json) ? &run->by_series[series] : NULL;
}

/* The series that both runs have and that is nearest to their own, or NO_SERIES. */
static enum run_series common_series(const struct run_summary *a, const struct run_summary *b,
				     bool are_displays_alike)
{
	enum run_series own = run_series_named(a->series), other = run_series_named(b->series);
	bool is_displayed = own == SERIES_DISPLAYED || other == SERIES_DISPLAYED;
	/* Only presents are timed alike in every schema of PresentMon. */
	enum run_series best =
		is_displayed && are_displays_alike ? SERIES_DISPLAYED : SERIES_PRESENTED;

	if (own == other)
		return own;
	if (series_in(a, best) && series_in(b, best))
		return best;
	return series_in(a, SERIES_RENDERED) && series_in(b, SERIES_RENDERED) ? SERIES_RENDERED
									      : NO_SERIES;
}

static const char *rows_of(const struct run_summary *run)
{
	if (!run->sampled)
		return "every frame";
	if (strcmp(run->samples, "frames") == 0)
		return "only a sample of its frames";
	return strcmp(run->format, "mangohud") == 0 ? "only MangoHud's frame rates"
						    : "only Afterburner's frame rates";
}

static bool have_like_rows(const struct side *a, const struct side *b)
{
	return strcmp(rows_of(&a->run), rows_of(&b->run)) == 0;
}

static double value_of(const struct compared_figure *figure, const struct side *side,
		       const struct side *other)
{
	bool is_of_series = figure->scope == OF_ANY_ROWS || figure->scope == OF_LIKE_ROWS;

	if (figure->scope == OF_LIKE_ROWS && !have_like_rows(side, other))
		return NAN;
	return api_number(is_of_series ? side->series->json : side->run.own.json, figure->key);
}

/* Displayed frames are shown beside any other series, and rendered ones beside the displayed. */
static bool is_shown(const struct compared_figure *figure, enum run_series series,
		     const struct side *a, const struct side *b, bool are_displays_alike)
{
	if (figure->scope != OF_OTHER_SERIES)
		return true;
	if (isnan(value_of(figure, a, b) + value_of(figure, b, a)))
		return false;
	/* In a log that marks no frames, generated ones pass for rendered. */
	if (text_after(figure->key, "rendered"))
		return series == SERIES_DISPLAYED && json_is_boolean(a->run.frame_generation) &&
		       json_is_boolean(b->run.frame_generation);
	return series != SERIES_DISPLAYED && are_displays_alike;
}

static int fail_to_compare(const struct compared_figure *figure, const struct side *a,
			   const struct side *b, struct client_error *error)
{
	const struct run_summary *lacking = isnan(value_of(figure, a, b)) ? &a->run : &b->run;

	if (figure->scope == OF_LIKE_ROWS && !have_like_rows(a, b))
		return client_fail(
			error, -ENODATA,
			"cannot compare %s: %s has %s, and %s has %s. Only their averages "
			"are alike, so add --max-%s off",
			figure->key, a->run.file, rows_of(&a->run), b->run.file, rows_of(&b->run),
			figure->threshold == THRESHOLD_LOW_DROP ? "low-drop" : "p99-rise");
	return client_fail(error, -ENODATA, "cannot compare %s: %s has %s", figure->key,
			   lacking->file, lacking->sampled ? rows_of(lacking) : "no frames");
}

/* Returns whether the figure is worse than its limit allows. */
static int add_figure(json_t *figures, const struct compared_figure *figure, const struct side *a,
		      const struct side *b, const double limits[static THRESHOLDS],
		      struct client_error *error)
{
	double before = value_of(figure, a, b), after = value_of(figure, b, a);
	double limit = limit_of(figure->threshold, limits, a, b);
	bool is_worse = worsening(figure->threshold, before, after) > limit + TOLERANCE;
	bool is_needed = !isnan(limit) || figure->threshold == THRESHOLD_FPS_DROP;

	/* A check that cannot be made must not pass. */
	if (is_needed && (isnan(before) || isnan(after)))
		return fail_to_compare(figure, a, b, error);
	if (!isnan(limit) && (is_mixed(&a->run) || is_mixed(&b->run)))
		return client_fail(error, -ENODATA,
				   "cannot compare %s: a part of %s ran under overrides, a "
				   "capture or a breakpoint. Record it again without them, or "
				   "set the limits to 'off'",
				   figure->key, is_mixed(&a->run) ? a->run.file : b->run.file);
	/* clang-format off */
	json_array_append_new(figures, json_pack("{ss so so so so sb}",
		"key", figure->key,
		"a", value_number(before),
		"b", value_number(after),
		"change_percent", value_number((after - before) * 100 / before),
		"limit", value_number(limit),
		"regressed", is_worse));
	/* clang-format on */
	return is_worse;
}

static int compare_sides(struct side *a, struct side *b, bool are_displays_alike,
			 const double limits[static THRESHOLDS], json_t **ret,
			 struct client_error *error)
{
	json_auto_t *figures = json_array(), *causes = json_null();
	enum run_series series = common_series(&a->run, &b->run, are_displays_alike);
	bool regressed = false;

	if (series == NO_SERIES)
		return client_fail(error, -ENODATA,
				   "nothing is alike: %s has its frames as %s, and %s as %s",
				   a->run.file, a->run.series, b->run.file, b->run.series);
	a->series = series_in(&a->run, series);
	b->series = series_in(&b->run, series);
	for (size_t i = 0; i < ARRAY_SIZE(compared_figures); i++) {
		int r = is_shown(&compared_figures[i], series, a, b, are_displays_alike)
				? add_figure(figures, &compared_figures[i], a, b, limits, error)
				: 0;

		if (r < 0)
			return r;
		regressed |= r;
	}
	if (strcmp(a->run.format, "gpad") == 0 && strcmp(b->run.format, "gpad") == 0) {
		causes = json_object();
		add_causes(causes, &a->run, "a");
		add_causes(causes, &b->run, "b");
	}
	*ret = json_pack(
		"{si sb ss sO sO so so}", "schema", COMPARISON_SCHEMA, "regressed", regressed,
		"series", run_series_name(series), "figures", figures, "hitch_causes", causes,
		"hitch_places", place_changes(a->run.own.hitches.places, b->run.own.hitches.places),
		"gpu_waits",
		gpu_wait_changes(a->run.own.hitches.gpu_waits, b->run.own.hitches.gpu_waits));
	return *ret ? 0 : fail_for_memory(error);
}

/* Reports on the frames of a log that every schema would have, since each lacks one at an end. */
static int report_common_frames(struct run_tally *tally, json_t **ret, struct client_error *error)
{
	int r;

	tally->file.wants_common_frames = true;
	r = run_tally_recount(tally, error);
	return r < 0 ? r : report_tally(tally, ret, error);
}

/* Without frame types, a log has no rows for the frames that a driver generates. */
static bool hides_driver_frames(const struct run_tally *tally, const struct run_tally *other)
{
	const struct run_window *window = run_tally_window(other);

	return !tally->file.has_frame_types && window && window->has_driver_frames;
}

int compare_files(char *const paths[static 2], struct run_choice choice,
		  const double limits[static THRESHOLDS], json_t **ret, struct client_error *error)
{
	_cleanup_(run_tally_done) struct run_tally first = { 0 }, second = { 0 };
	json_auto_t *a = NULL, *b = NULL, *common_a = NULL, *common_b = NULL;
	struct side sides[2] = { 0 };
	int r;

	if ((r = run_tally_read(&first, paths[0], choice, error)) < 0 ||
	    (r = report_tally(&first, &a, error)) < 0 ||
	    (r = run_tally_read(&second, paths[1], choice, error)) < 0 ||
	    (r = report_tally(&second, &b, error)) < 0)
		return r;
	if (first.file.schema && second.file.schema && first.file.schema != second.file.schema &&
	    ((r = report_common_frames(&first, &common_a, error)) < 0 ||
	     (r = report_common_frames(&second, &common_b, error)) < 0))
		return r;
	if (fields_decode(run_summary_fields, common_a ? common_a : a, &sides[0].run) < 0 ||
	    fields_decode(run_summary_fields, common_b ? common_b : b, &sides[1].run) < 0)
		r = fail_for_memory(error);
	else
		r = compare_sides(&sides[0], &sides[1],
				  !hides_driver_frames(&first, &second) &&
					  !hides_driver_frames(&second, &first),
				  limits, ret, error);
	run_summary_done(&sides[0].run);
	run_summary_done(&sides[1].run);
	if (r >= 0)
		json_object_update_new(*ret, json_pack("{sO sO}", "a", a, "b", b));
	return r;
}
