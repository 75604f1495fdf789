/* Prints a run's report as text. */
#include "cli/print/report.h"

#include <ctype.h>
#include <string.h>

#include "cli/print/hitch.h"
#include "cli/print/output.h"
#include "cli/print/places.h"
#include "cli/print/stack.h"
#include "client/lookup.h"
#include "client/report/gpu-waits.h"
#include "client/report/summary.h"

#define LABEL "%-11s"
#define SERIES_ROW LABEL "%6s %8s %8s %9s %9s %8s"
#define NEXT_LINE "\n             "
#define BAR_WIDTH 40
#define WORST_SHOWN 3
#define OTHERS_SHOWN 3

static void print_title(const struct run_summary *run)
{
	const char *renderer = *run->renderer ? run->renderer : run->gpu_name;

	fputs(format_text(*run->name ? run->name : run->file).text, stdout);
	if (run->pid > 0)
		printf(" (pid %.0f)", run->pid);
	if (*renderer)
		printf(" on %s", format_text(renderer).text);
	printf("\n%s", format_span(1000 * run->own.duration_s).text);
	if (run->start_unix_ms >= 0)
		printf(" from %s", format_date(run->start_unix_ms).text);
	if (strcmp(run->format, "gpad") != 0)
		printf(", logged by %s", strcmp(run->format, "mangohud") == 0      ? "MangoHud"
					 : strcmp(run->format, "afterburner") == 0 ? "Afterburner"
										   : "PresentMon");
	printf("%s%s\n\n", run->sampled ? ", sampled" : "", run->complete ? "" : ", incomplete");
}

static void print_histogram(const struct series_summary *series)
{
	double most = 1;

	FOR_EACH_ELEMENT(row, series->frames.histogram)
		most = fmax(most, row->count);
	FOR_EACH_ELEMENT(row, series->frames.histogram) {
		struct cell range = isnan(row->below_ms)
					    ? format_cell("over %gms", row->from_ms)
					    : format_cell("%g-%gms", row->from_ms, row->below_ms);
		char bar[BAR_WIDTH + 1] = "";

		/* A few slow frames among thousands are what matters, so they always show. */
		memset(bar, '#', (size_t)ceil(row->count / most * BAR_WIDTH));
		printf("%13s  %-*s %8.0f", range.text, BAR_WIDTH, bar, row->count);
		if (row->count > 0)
			printf(" %5.1f%%", 100 * row->count / series->frames.sample_count);
		putchar('\n');
	}
}

static void print_frames(const struct run_summary *run)
{
	const struct series_summary *own = &run->own;
	double count = own->frames.sample_count;

	printf(LABEL "%s fps, over %.0f %s%s", "Average",
	       format_metric(UNIT_FPS, own->frames.fps).text, count,
	       run->sampled ? "sample" : "frame", count == 1 ? "" : "s");
	if (*run->series_beside)
		printf(" as %s", run->series);
	putchar('\n');
	printf(LABEL "1%%: %s fps (the slowest %.0f), 0.1%%: %s fps (the slowest %.0f)\n", "Lows",
	       format_metric(UNIT_FPS, own->frames.low_1_fps).text, fmax(floor(count / 100), 1),
	       format_metric(UNIT_FPS, own->frames.low_0_1_fps).text, fmax(floor(count / 1000), 1));
	printf(LABEL "median %s, 95%% %s, 99%% %s, longest %s\n\n", "Frame time",
	       format_span(own->frames.frame_time_p50_ms).text,
	       format_span(own->frames.frame_time_p95_ms).text,
	       format_span(own->frames.frame_time_p99_ms).text,
	       format_span(own->frames.frame_time_max_ms).text);
	print_histogram(own);
	putchar('\n');
}

/* A log with display times has two series of the same run, which get a row each. */
static void print_series(const struct run_summary *run)
{
	if (!*run->series_beside)
		return;
	printf(SERIES_ROW "\n", "", "FRAMES", "FPS", "1% LOW", "MEDIAN", "LONGEST", "HITCHES");
	for (enum run_series i = 0; i < RUN_SERIES; i++) {
		const struct series_summary *series = &run->by_series[i];
		const char *name = run_series_name(i);

		if (strcmp(run->series, name) != 0 && strcmp(run->series_beside, name) != 0)
			continue;
		printf(SERIES_ROW, format_cell("%c%s", toupper(*name), name + 1).text,
		       format_metric(UNIT_COUNT, series->frames.count).text,
		       format_metric(UNIT_FPS, series->frames.fps).text,
		       format_metric(UNIT_FPS, series->frames.low_1_fps).text,
		       format_span(series->frames.frame_time_p50_ms).text,
		       format_span(series->frames.frame_time_max_ms).text,
		       format_metric(UNIT_COUNT, series->hitches.total_count).text);
		if (series->dropped_count > 0)
			printf("  %.0f dropped", series->dropped_count);
		putchar('\n');
	}
	putchar('\n');
}

static void print_causes(const struct hitches_summary *hitches)
{
	printf("  %-14s %6s %9s %9s  %s\n", "CAUSE", "COUNT", "LOST", "LONGEST", "MOSTLY IN");
	FOR_EACH_ELEMENT(row, hitches->causes)
		printf("  %-14s %6.0f %9s %9s  %s\n", format_text(row->cause).text, row->count,
		       format_span(row->lost_ms).text, format_span(row->longest_ms).text,
		       format_text(row->detail).text);
}

static void print_gpu_waits(const json_t *rows)
{
	double rest_ms = 0;

	if (json_array_size(rows) > 0)
		printf("\n  %6s %9s  %s\n", "COUNT", "TIME", "WAIT FOR THE GPU");
	FOR_EACH_JSON(row, rows) {
		if (row_index >= GPU_WAITS_SHOWN)
			rest_ms += api_number(row, "time_ms");
		else
			printf("  %6lld %9s  %s\n", api_integer(row, "count"),
			       format_span(api_number(row, "time_ms")).text,
			       format_text(gpu_wait_row_text(row).text).text);
	}
	if (json_array_size(rows) > GPU_WAITS_SHOWN)
		printf("  %6s %9s  %zu more, which --json lists\n", "", format_span(rest_ms).text,
		       json_array_size(rows) - GPU_WAITS_SHOWN);
}

/* A run that was not sampled would have one row, which says nothing. */
static bool knows_of_stacks(const json_t *places)
{
	FOR_EACH_JSON(row, places)
		if (api_text(row, "place", NULL) || api_text(row, "no_stack.message", NULL))
			return true;
	return false;
}

static void print_hitches(const struct hitches_summary *hitches, bool has_causes,
			  struct report_view view)
{
	_cleanup_(hitch_details_done) struct hitch_details hitch = { 0 };
	bool has_missed = hitches->missed_vblanks > 0;

	if (hitches->total_count == 0)
		printf(LABEL "none\n", "Hitches");
	else
		printf(LABEL "%.0f (%s a minute), which lost %s%s%s%s\n", "Hitches",
		       hitches->total_count, format_metric(UNIT_MEAN, hitches->per_minute).text,
		       format_span(hitches->lost_ms).text, has_missed ? " and " : "",
		       has_missed ? missed_vblanks_text(hitches->missed_vblanks).text : "",
		       has_causes ? "" : "; this log has no causes");
	if (has_causes && hitches->total_count > 0)
		print_causes(hitches);
	if (hitches->folded.causes.count > 0)
		printf("  %.0f of them in pauses or sustained slowdowns, which lost %s%s%s\n",
		       hitches->folded.count, format_span(hitches->folded.lost_ms).text,
		       has_causes ? ", mostly to " : "",
		       has_causes ? format_text(hitches->folded.causes.at->cause).text : "");
	print_gpu_waits(hitches->gpu_waits);
	if (knows_of_stacks(hitches->places)) {
		putchar('\n');
		print_places(hitches->places, "PLACE",
			     view.with_all_places ? SIZE_MAX : PLACES_SHOWN);
	}
	for (size_t i = 0; i < MIN(json_array_size(hitches->worst), WORST_SHOWN); i++) {
		hitch_details_decode(json_array_get(hitches->worst, i), &hitch);
		printf("%s" LABEL "frame %s took %s", i == 0 && has_causes ? "\n" : "",
		       i == 0 ? "Worst" : "", format_id(hitch.base.frame).text,
		       format_span(hitch.base.frame_time_ms).text);
		if (has_causes && (json_object_size(hitch.parts_ms) > 0 ||
				   strcmp(hitch.base.cause, "unknown") != 0))
			printf(": %s", hitch_cause_text(&hitch).text);
		print_hitch_context(&hitch, NEXT_LINE);
		putchar('\n');
		if (view.with_stacks)
			print_whole_stacks(&hitch.stacks, strlen(NEXT_LINE) - 1);
	}
	putchar('\n');
}

struct phrase {
	const char *key, *before, *after;
	enum metric_unit unit;
};

static void print_phrases(const char *label, const json_t *object, const struct phrase *phrases)
{
	size_t count = 0;

	printf(LABEL, label);
	for (const struct phrase *p = phrases; p->key; p++)
		if (!isnan(api_number(object, p->key)))
			printf("%s%s%.32s%s", count++ ? ", " : "", p->before,
			       format_at(object, p->key, p->unit).text, p->after);
	puts(count ? "" : "not measured");
}

static void print_machine(const json_t *report)
{
	static const struct phrase cpu[] = {
		{ "process_percent.mean", "the program used ", "% of a core", UNIT_PERCENT },
		{ "busy_percent.mean", "the machine was ", "% busy", UNIT_PERCENT },
		{ 0 },
	};
	static const struct phrase gpu[] = {
		{ "busy_percent.mean", "", "% busy", UNIT_PERCENT },
		{ "process_percent.mean", "", "% by the program", UNIT_PERCENT },
		{ "clock_mhz.mean", "", " MHz", UNIT_MHZ },
		{ "temperature_c.max", "up to ", "", UNIT_CELSIUS },
		{ "vram_used_bytes.max", "", " of VRAM", UNIT_BYTES },
		{ 0 },
	};
	static const struct phrase power[] = {
		{ "gpu_w", "GPU ", "", UNIT_WATTS },
		{ "cpu_w", "CPU ", "", UNIT_WATTS },
		{ "battery_w", "from the battery ", "", UNIT_WATTS },
		{ "gpu_j_per_frame", "", " J of the GPU's for a frame", UNIT_MEAN },
		{ 0 },
	};

	print_phrases("CPU", api_lookup(report, "cpu"), cpu);
	print_phrases("GPU", api_lookup(report, "gpu"), gpu);
	print_phrases("Power", api_lookup(report, "power"), power);
	FOR_EACH_JSON_MEMBER(reason, share, api_lookup(report, "gpu.throttled_percent"))
		printf(LABEL "%s, in %.0f%% of the samples\n", "Throttled", reason,
		       json_number_value(share));
}

static void print_others(const struct run_summary *run)
{
	size_t count = run->other_windows.count;

	for (size_t i = 0; i < MIN(count, OTHERS_SHOWN); i++) {
		const struct frames_summary *other = &run->other_windows.at[i];

		printf("%s" LABEL "a window of %s (pid %.0f) with %.0f frames, at %s fps\n",
		       i == 0 ? "\n" : "", i == 0 ? "Left out" : "", format_text(other->name).text,
		       other->pid, other->frame_count, format_metric(UNIT_FPS, other->fps).text);
	}
	if (count > OTHERS_SHOWN)
		printf(LABEL "and %zu more; --process picks another program\n", "",
		       count - OTHERS_SHOWN);
}

static void print_overrides(const struct run_summary *run)
{
	FOR_EACH_ELEMENT(set, run->overrides) {
		bool is_first = set == run->overrides.at;

		printf("%s" LABEL "%s for %s: %.0f frames", is_first ? "\n" : "",
		       is_first ? "Overrides" : "", format_json(set->overrides, UNIT_COUNT).text,
		       format_span(1000 * set->duration_s).text, set->frame_count);
		if (!isnan(set->frame_time_ms))
			printf(" of %s", format_span(set->frame_time_ms).text);
		putchar('\n');
	}
	if (run->overrides.count > 0)
		printf(LABEL "These frames are part of the figures above.\n", "");
}

void print_advice(const json_t *advice)
{
	FOR_EACH_JSON(piece, advice) {
		struct cell text = format_cell("%s %s", api_text(piece, "finding", ""),
					       api_text(piece, "remedy", ""));

		putchar('\n');
		print_paragraph(piece_index == 0 ? "Advice" : "", text.text);
	}
}

void print_report(const json_t *report, struct report_view view)
{
	_cleanup_(run_summary_done) struct run_summary run = { 0 };

	if (fields_decode(run_summary_fields, report, &run) < 0)
		puts("There is not enough memory to show the whole report.");
	print_title(&run);
	if (run.own.frames.sample_count > 0) {
		print_frames(&run);
		print_series(&run);
		if (run.sampled)
			printf(LABEL "unknown, since the log does not have every frame\n\n",
			       "Hitches");
		else
			print_hitches(&run.own.hitches, strcmp(run.format, "gpad") == 0, view);
	} else if (run.own.frames.count > 0) {
		printf(LABEL "%.0f, each the first of its window, which has no time\n", "Frames",
		       run.own.frames.count);
	} else {
		printf(LABEL "none\n", "Frames");
	}
	print_machine(report);
	print_overrides(&run);
	print_advice(run.advice);
	print_others(&run);
}
