/* Builds a report's JSON from the totals of a run. */
#include "client/report/report.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/frame-stats.h"
#include "analysis/hitch-detect.h"
#include "client/formats/hitch-finder.h"
#include "client/lookup.h"
#include "client/notes.h"
#include "client/report/advice.h"
#include "common/model/causes.h"
#include "common/model/marks-json.h"
#include "common/model/samples.h"
#include "common/util/clock.h"
#include "common/util/json-number.h"
#include "common/util/text.h"

#define REPORT_SCHEMA 1

/* The periods of common displays lie well inside a bucket, so a steady run fills just one. */
static const double bounds_ms[] = { 0.25, 0.5, 1,  2,  3,   5,   7.5, 10,   14,
				    20,   28,  40, 60, 100, 200, 500, 1000, INFINITY };

/* Moves the frames of the chosen windows, from a list with an item for each window, into one. */
static int gather(const struct run_tally *tally, struct window_tally *windows, size_t count,
		  struct window_tally *all)
{
	for (size_t i = 0; i < MIN(count, tally->file.window_count); i++)
		if (tally->windows[i].is_chosen && window_tally_merge(all, &windows[i]) < 0)
			return -ENOMEM;
	return 0;
}

static uint64_t count_missing(const struct run_tally *tally)
{
	uint64_t missing = 0;

	for (size_t i = 0; i < tally->file.window_count; i++)
		missing += tally->windows[i].is_chosen ? tally->file.windows[i].missing : 0;
	return missing;
}

static double sum_ms(const struct window_tally *all)
{
	double total_ms = 0;

	for (size_t i = 0; i < all->count; i++)
		total_ms += ns_to_ms(all->times_ns[i]);
	return total_ms;
}

/* Each sampled rate covers an equal time, so their plain mean is frames over time. */
static double mean_fps(const struct window_tally *all, const struct run_file *file)
{
	double sum = 0;

	if (!file->has_rates)
		return 1000 * (double)all->count / sum_ms(all);
	for (size_t i = 0; i < all->count; i++)
		sum += 1 / ns_to_s(all->times_ns[i]);
	return sum / (double)all->count;
}

/* Lists the buckets from the first to the last that has a frame. The times must be sorted. */
static json_t *histogram_json(const struct window_tally *all)
{
	json_t *buckets = json_array();

	for (size_t i = 0, at = 0; at < all->count; i++) {
		size_t first = at;

		while (at < all->count && ns_to_ms(all->times_ns[at]) < bounds_ms[i])
			at++;
		if (at > 0)
			json_array_append_new(buckets,
					      json_pack("{so so sI}", "from_ms",
							value_number(i > 0 ? bounds_ms[i - 1] : 0),
							"below_ms", value_number(bounds_ms[i]),
							"count", (json_int_t)(at - first)));
	}
	return buckets;
}

/* This sorts the times, which the worst frames need. */
static json_t *frames_json(struct window_tally *all, const struct run_file *file, uint64_t missing)
{
	double fps = mean_fps(all, file);
	struct frame_stats stats = frame_stats_compute(all->times_ns, all->count);
	const struct {
		enum frame_metric metric;
		double value;
	} figures[] = {
		{ FRAME_COUNT, file->is_sampled ? NAN : (double)all->swaps },
		{ FRAME_SAMPLES, (double)all->count },
		{ FRAME_FPS, fps },
		{ FRAME_LOW_1, stats.low_1_fps },
		{ FRAME_LOW_0_1, stats.low_0_1_fps },
		{ FRAME_TIME, 1000 / fps },
		{ FRAME_P50, stats.p50_ms },
		{ FRAME_P95, stats.p95_ms },
		{ FRAME_P99, stats.p99_ms },
		{ FRAME_MAX, fmax(stats.max_ms, file->longest_ms) },
	};
	json_t *object = json_object();

	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		json_object_set_new(object, frame_metrics.metrics[figures[i].metric].key,
				    value_number(figures[i].value));
	json_object_set_new(object, "missing_count",
			    value_number(file->is_sampled ? NAN : (double)missing));
	json_object_set_new(object, "histogram", histogram_json(all));
	return object;
}

static int most_lost_first(const void *left, const void *right)
{
	const struct hitch_tally *a = left, *b = right;

	return a->lost_ms != b->lost_ms ? (a->lost_ms < b->lost_ms) - (a->lost_ms > b->lost_ms)
					: strcmp(a->cause, b->cause);
}

/* A row for each cause, with the detail that lost most. The tallies are sorted. */
static json_t *causes_json(const struct window_tally *all, bool only_folded,
			   struct hitch_tally *total)
{
	_cleanup_free_ struct hitch_tally *rows = calloc(all->hitch_count + 1, sizeof(*rows));
	json_t *list = json_array();
	size_t count = 0;

	for (size_t i = 0; rows && i < all->hitch_count; i++) {
		const struct hitch_tally *kind = &all->hitches[i];
		size_t k = 0;

		if (only_folded && !kind->is_folded)
			continue;
		hitch_tally_add(total, kind);
		while (k < count && strcmp(rows[k].cause, kind->cause) != 0)
			k++;
		if (k == count)
			rows[count++] = *kind;
		else
			hitch_tally_add(&rows[k], kind);
	}
	if (count > 0)
		qsort(rows, count, sizeof(*rows), most_lost_first);
	/* clang-format off */
	for (size_t i = 0; i < count; i++)
		json_array_append_new(list, json_pack("{ss sI so so ss?}",
			"cause", rows[i].cause,
			"count", (json_int_t)rows[i].count,
			"lost_ms", value_number(rows[i].lost_ms),
			"longest_ms", value_number(rows[i].longest_ms),
			"detail", *rows[i].detail ? rows[i].detail : NULL));
	/* clang-format on */
	return list;
}

static bool is_among_worst(const struct window_tally *all, const struct long_frame *frame)
{
	for (const struct worst_hitch *w = all->worst; w < all->worst + WORST_FRAMES; w++)
		if (w->json && w->number == frame->number && w->window == frame->window)
			return true;
	return false;
}

/*
 * Lists the longest hitches, and adds long frames that are no hitch because they came too early or
 * among others as slow. Such a frame must stand out from the whole run, or be longer than a listed
 * hitch. The frame times must be sorted.
 */
static json_t *worst_json(struct window_tally *all, const struct run_file *file)
{
	uint64_t median_ns = all->count ? all->times_ns[(all->count - 1) / 2] : 0;
	json_t *list = json_array();
	double least_ms = NAN;

	for (size_t i = 0; i < WORST_FRAMES && all->worst[i].json; i++)
		least_ms = all->worst[i].ms;
	for (const struct long_frame *f = all->longest;
	     f < all->longest + WORST_FRAMES && f->time_ns; f++) {
		struct run_frame frame = { f->window, f->number, f->end_ns, f->time_ns,
					   .marks = f->marks };
		double ms = ns_to_ms(f->time_ns);
		json_auto_t *hitch = NULL;

		if (is_among_worst(all, f) ||
		    !(ms > least_ms ||
		      hitch_stands_out(&default_hitch_rule, f->time_ns, median_ns)))
			continue;
		hitch = frame_as_hitch(file, &frame, median_ns);
		window_tally_add_worst(all, (struct worst_hitch){ hitch, round(1000 * ms) / 1000,
								  f->number, f->window });
	}
	for (size_t i = 0; i < WORST_FRAMES; i++)
		json_array_append(list, run_hitch_with_gpu_keys(all->worst[i].json));
	return list;
}

/* An empty list says that no hitch waited for the GPU, which is known only if jobs were seen. */
static json_t *gpu_waits_json(const struct gpu_wait_tally *waits, const struct run_file *file)
{
	return waits->count > 0 || file->job_count > 0 ? gpu_wait_tally_rows(waits) : json_null();
}

static json_t *hitches_json(struct window_tally *all, const struct run_file *file)
{
	const struct gpu_wait_tally *waits = &all->gpu_waits;
	struct hitch_tally total = { 0 }, folded = { 0 };
	json_t *causes, *folded_causes;

	if (all->hitch_count > 0)
		qsort(all->hitches, all->hitch_count, sizeof(*all->hitches), most_lost_first);
	causes = causes_json(all, false, &total);
	folded_causes = causes_json(all, true, &folded);
	/* clang-format off */
	return json_pack("{sI sI so so so so so so so s{sI so so}}",
		"count", (json_int_t)(total.count - folded.count),
		"total_count", (json_int_t)total.count,
		"per_minute", value_number((double)total.count * 60000 / sum_ms(all)),
		"lost_ms", value_number(total.lost_ms),
		"causes", causes,
		"places", place_tally_rows(&all->places),
		"gpu_waits", gpu_waits_json(waits, file),
		"missed_vblanks", value_number(waits->knows_vblanks ? waits->missed_vblanks : NAN),
		"worst", worst_json(all, file),
		"folded",
			"count", (json_int_t)folded.count,
			"lost_ms", value_number(folded.lost_ms),
			"causes", folded_causes);
	/* clang-format on */
}

static double mean_of(const struct metric_tally *metric)
{
	return metric && metric->count ? metric->sum / (double)metric->count : NAN;
}

static json_t *spread_json(const struct metric_tally *metric)
{
	if (!metric)
		return json_null();
	return json_pack("{so so so}", "mean", value_number(mean_of(metric)), "min",
			 value_number(metric->least), "max", value_number(metric->most));
}

static json_t *of_process(const struct run_tally *tally, const char *key)
{
	return spread_json(run_tally_metric(tally, "processes[%" PRId64 "].%s", tally->pid, key));
}

/* The share of samples in which the GPU was throttled for this reason, or NAN. */
static double throttled_share(const struct run_tally *tally, size_t bit)
{
	return mean_of(
		run_tally_metric(tally, "gpus[%s].throttle.%s", tally->gpu, throttle_name(bit)));
}

static json_t *gpu_json(const struct run_tally *tally)
{
	static const char *const keys[] = { "busy_percent", "clock_mhz", "temperature_c",
					    "vram_used_bytes" };
	const json_t *about = json_object_get(tally->file.gpus, *tally->gpu ? tally->gpu : "0");
	json_t *object = json_pack("{ss? ss?}", "id", api_text(about, "id", NULL), "name",
				   api_text(about, "name", NULL));
	json_t *throttled = json_null();

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		json_object_set_new(
			object, keys[i],
			spread_json(run_tally_metric(tally, "gpus[%s].%s", tally->gpu, keys[i])));
	json_object_set_new(object, "process_percent", of_process(tally, "gpu_percent"));
	json_object_set_new(object, "process_memory_bytes", of_process(tally, "gpu_memory_bytes"));
	for (size_t bit = 0; bit < THROTTLE_REASONS; bit++) {
		double share = throttled_share(tally, bit);

		if (!isnan(share) && json_is_null(throttled))
			throttled = json_object();
		if (share > 0)
			json_object_set_new(throttled, throttle_name(bit),
					    value_number(100 * share));
	}
	json_object_set_new(object, "throttled_percent", throttled);
	return object;
}

static double sum_of_means(const struct run_tally *tally, const char *pattern)
{
	double sum = NAN;

	for (size_t i = 0; i < tally->metric_count; i++)
		if (text_matches(tally->metrics[i].path, pattern))
			sum = add_known(sum, mean_of(&tally->metrics[i]));
	return sum;
}

/* A battery's power is the machine's only while nothing else feeds it. */
static json_t *power_json(const struct run_tally *tally, double fps)
{
	double gpu_w = mean_of(run_tally_metric(tally, "gpus[%s].power_w", tally->gpu));
	bool on_battery = mean_of(run_tally_metric(tally, "host.on_mains")) == 0;

	/* clang-format off */
	return json_pack("{so so so so}",
		"gpu_w", value_number(gpu_w),
		"cpu_w", value_number(sum_of_means(tally, "host.rapl\\[package*")),
		"battery_w", value_number(on_battery ? sum_of_means(tally, "host.batteries*") : NAN),
		"gpu_j_per_frame", value_number(gpu_w / fps));
	/* clang-format on */
}

static json_t *process_json(const struct run_tally *tally, int64_t pid)
{
	json_t *object = json_pack("{so sn}", "pid", pid ? json_integer(pid) : json_null(), "name");

	json_object_update(object, run_file_process(&tally->file, pid));
	return object;
}

/* The windows that are not in the figures. */
static json_t *others_json(const struct run_tally *tally)
{
	json_t *list = json_array();

	for (size_t i = 0; i < tally->file.window_count; i++) {
		const struct window_tally *window = &tally->windows[i];
		int64_t pid = tally->file.windows[i].pid;

		if (window->is_chosen || window->swaps == 0)
			continue;
		/* clang-format off */
		json_array_append_new(list, json_pack("{sI ss? sI so}",
			"pid", (json_int_t)pid,
			"name", api_text(run_file_process(&tally->file, pid), "name", NULL),
			"frame_count", (json_int_t)window->swaps,
			"fps", value_number(frame_rate(window->count,
						    SUB_OR_ZERO(window->end_ns, window->start_ns)))));
		/* clang-format on */
	}
	return list;
}

static double steady_ms(const struct mark_tally *set)
{
	return set->steady_frames ? ns_to_ms(set->steady_ns) / (double)set->steady_frames : NAN;
}

static json_t *overrides_json(const struct window_tally *all)
{
	json_t *list = json_array();

	for (size_t i = 0; i < all->mark_set_count; i++) {
		const struct mark_tally *set = &all->mark_sets[i];

		if (!set->marks)
			continue;
		/* clang-format off */
		json_array_append_new(list, json_pack("{so sI so so sI sI}",
			"overrides", value_marks(set->marks),
			"frame_count", (json_int_t)set->frames,
			"duration_s", value_number(ns_to_s(set->time_ns)),
			"frame_time_ms", value_number(steady_ms(set)),
			"start_monotonic_us", (json_int_t)(set->start_ns / NS_PER_US),
			"end_monotonic_us", (json_int_t)(set->end_ns / NS_PER_US)));
		/* clang-format on */
	}
	return list;
}

static json_t *run_advice_json(const struct run_tally *tally, const struct window_tally *all)
{
	const json_t *process = run_file_process(&tally->file, tally->pid);
	struct advice_evidence evidence = {
		.counters = all->counters,
		.trials = all->trial_log.trials,
		.trial_count = all->trial_log.count,
	};

	for (size_t i = 0; i < all->hitch_count; i++) {
		const struct hitch_tally *kind = &all->hitches[i];

		if (cause_from_name(kind->cause) != CAUSE_SHADER_COMPILE)
			continue;
		evidence.shader_hitches += (double)kind->count;
		evidence.first_draw_hitches += (double)kind->first_draws;
		evidence.shader_lost_ms += kind->lost_ms;
	}
	/* A software renderer is not slowed by the GPU that the report shows. */
	for (size_t bit = 0;
	     !json_is_true(api_lookup(process, "software")) && bit < THROTTLE_REASONS; bit++)
		advice_note_throttling(&evidence, bit, throttled_share(tally, bit));
	return advice_json(&evidence, tally->file.notes);
}

static double duration_s(const struct run_tally *tally, double total_ms)
{
	if (tally->file.is_sampled)
		return tally->file.sampled_s;
	return total_ms > 0 ? total_ms / 1000
			    : ns_to_s(SUB_OR_ZERO(tally->last_value_ns, tally->first_value_ns));
}

/* A recording can begin well before its first frame, and the duration is that of the frames. */
static double start_unix_ms(const struct run_tally *tally)
{
	const json_t *about = tally->file.about;
	double first_ms = NAN;

	for (size_t i = 0; i < tally->file.window_count; i++)
		if (tally->windows[i].is_chosen && tally->windows[i].end_ns > 0)
			first_ms = fmin(first_ms, ns_to_ms(tally->windows[i].start_ns));
	return api_number(about, "start_unix_ms") +
	       floor(fmax(first_ms - api_number(about, "start_monotonic_us") / 1000, 0));
}

/* Builds the object of one series. It consumes `frames` and `hitches`. */
static json_t *series_json(json_t *frames, json_t *hitches, double total_ms)
{
	return json_pack("{so so so}", "duration_s", value_number(total_ms / 1000), "frames",
			 frames, "hitches", hitches);
}

static json_t *other_series_json(struct run_tally *tally, const struct run_window *window,
				 enum run_series series)
{
	_cleanup_(window_tally_done) struct window_tally all = { 0 };
	json_t *frames;

	if (gather(tally, tally->series[series].windows, tally->series[series].capacity, &all) < 0)
		return NULL;
	frames = frames_json(&all, &tally->file, 0);
	return series_json(frames,
			   series_has_hitches(window, series) ? hitches_json(&all, &tally->file)
							      : json_null(),
			   sum_ms(&all));
}

static json_t *generation_json(const struct run_file *file, const struct run_window *window)
{
	if (window && window->has_generated)
		return json_true();
	/* PresentMon's frame types do not mark every maker's generated frames. */
	return window && !window->has_bursts && (file->has_frame_types || file->has_multipliers)
		       ? json_false()
		       : json_null();
}

/* Says which series the report's own figures are of, and sets all that the log has beside them. */
static int add_series(json_t *report, struct run_tally *tally, const struct window_tally *all)
{
	static const struct run_window plain = { .series = SERIES_RENDERED };
	const struct run_window *chosen = run_tally_window(tally);
	const struct run_window *window = chosen ? chosen : &plain;
	/* clang-format off */
	int r = json_object_update_new(report, json_pack("{ss ss? so}",
		"series", run_series_name(window->series),
		"series_beside", run_series_name(run_series_beside(window)),
		"frame_generation", generation_json(&tally->file, chosen)));
	/* clang-format on */

	for (enum run_series series = 0; r >= 0 && series < RUN_SERIES; series++) {
		json_t *object = json_null();

		if (window->series_bits & BIT(series) && series != window->series)
			object = other_series_json(tally, window, series);
		else if (window->series_bits & BIT(series))
			object = series_json(json_incref(json_object_get(report, "frames")),
					     json_incref(json_object_get(report, "hitches")),
					     sum_ms(all));
		if (series == SERIES_DISPLAYED && json_is_object(object))
			json_object_set_new(object, "dropped_count",
					    json_integer((json_int_t)all->dropped));
		r = json_object_set_new(report, run_series_name(series), object);
	}
	return r;
}

static json_t *report_json(struct run_tally *tally, struct window_tally *all)
{
	struct run_file *file = &tally->file;
	uint64_t missing = count_missing(tally);
	json_t *frames = frames_json(all, file, missing);
	char path[4096];

	text_copy(path, sizeof(path), file->lines.path);
	if (missing)
		notes_add(file->notes,
			  "%" PRIu64
			  " frames were lost before they were recorded, and are not in the figures",
			  missing);
	if (all->places.unlisted.count > 0)
		notes_add(file->notes,
			  "the hitches of the places beyond the first %d are summed up in one row",
			  PLACES_MAX);
	/* clang-format off */
	return json_pack("{si ss ss sb sO sb ss? so so so so so s{so so so} so so so so so}",
		"schema", REPORT_SCHEMA,
		"file", path,
		"format", file->format,
		"complete", file->is_complete,
		"notes", file->notes,
		"sampled", file->is_sampled,
		"samples", !file->is_sampled ? NULL : file->has_rates ? "rates" : "frames",
		"start_unix_ms", value_number(start_unix_ms(tally)),
		"duration_s", value_number(duration_s(tally, sum_ms(all))),
		"process", process_json(tally, tally->pid),
		"frames", frames,
		"hitches", file->is_sampled ? json_null() : hitches_json(all, file),
		"cpu",
			"busy_percent", spread_json(run_tally_metric(tally, "host.cpu.busy_percent")),
			"process_percent", of_process(tally, "cpu_percent"),
			"process_rss_bytes", of_process(tally, "rss_bytes"),
		"gpu", gpu_json(tally),
		"power", power_json(tally, mean_fps(all, file)),
		"overrides", overrides_json(all),
		"advice", run_advice_json(tally, all),
		"other_windows", others_json(tally));
	/* clang-format on */
}

int report_tally(struct run_tally *tally, json_t **ret, struct client_error *error)
{
	_cleanup_(window_tally_done) struct window_tally all = { 0 };
	json_auto_t *report = NULL;

	if (gather(tally, tally->windows, tally->window_capacity, &all) >= 0)
		report = report_json(tally, &all);
	if (!report || add_series(report, tally, &all) < 0)
		return fail_to_fit(error, tally->file.lines.path);
	*ret = take_ptr(report);
	return 0;
}

int report_file(const char *path, struct run_choice choice, json_t **ret,
		struct client_error *error)
{
	_cleanup_(run_tally_done) struct run_tally tally = { 0 };
	int r = run_tally_read(&tally, path, choice, error);

	return r < 0 ? r : report_tally(&tally, ret, error);
}
