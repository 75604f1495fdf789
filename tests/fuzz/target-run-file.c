/* From a recording or another tool's log to its report, its comparison and each export. */
#include <string.h>

#include "cli/print/report.h"
#include "client/daemon/api.h"
#include "client/export/export.h"
#include "client/recording/writer.h"
#include "client/report/compare.h"
#include "client/report/report.h"
#include "client/report/run-view.h"
#include "common/util/clock.h"
#include "common/util/text.h"
#include "tests/fuzz/fuzz.h"

static const struct run_choice no_choice;

static void check_frames(const json_t *frames)
{
	static const char *const rising[] = { "frame_time_p50_ms", "frame_time_p95_ms",
					      "frame_time_p99_ms", "frame_time_max_ms" };
	const json_t *bucket;
	double count = 0;
	size_t i;

	json_array_foreach(api_lookup(frames, "histogram"), i, bucket)
		count += api_number(bucket, "count");
	check(count == api_number(frames, "sample_count") &&
	      !(count > api_number(frames, "count")));
	for (i = 1; count > 0 && i < ARRAY_SIZE(rising); i++)
		check(api_number(frames, rising[i - 1]) <= api_number(frames, rising[i]));
}

static void check_places(const json_t *hitches)
{
	json_int_t count = 0;

	FOR_EACH_JSON(row, api_lookup(hitches, "places"))
		count += api_integer(row, "count");
	check(count == api_integer(hitches, "total_count"));
}

static void check_report(json_t *report, char *path)
{
	static const double limits[THRESHOLDS] = { 0, 0, 0, NAN };
	_cleanup_output_ struct output shown;
	json_auto_t *comparison = NULL;
	struct client_error error;

	check_json(report);
	check_places(api_lookup(report, "hitches"));
	check_frames(api_lookup(report, "frames"));
	for (enum run_series series = 0; series < RUN_SERIES; series++)
		if (json_is_object(api_lookup(report, run_series_name(series))))
			check_frames(
				api_lookup(api_lookup(report, run_series_name(series)), "frames"));
	output_begin(&shown, &stdout);
	print_report(report, (struct report_view){ .with_stacks = true });
	output_end(&shown);
	check(is_printable(shown.text, shown.length));
	if (compare_files((char *[]){ path, path }, no_choice, limits, &comparison, &error) == 0)
		check(json_is_false(api_lookup(comparison, "regressed")) &&
		      json_array_size(api_lookup(comparison, "hitch_places.new")) == 0);
}

static size_t count_frames(const struct run_tally *tally, bool only_chosen)
{
	size_t count = 0;

	for (size_t i = 0; i < tally->file.window_count; i++)
		if (tally->windows[i].is_chosen || !only_chosen)
			count += tally->windows[i].count;
	return count;
}

/* A log has times to 100 ns and no century, and MangoHud's first frame lasts at most 10 s. */
static bool fits_in_a_log(const struct run_tally *tally)
{
	for (size_t i = 0; i < tally->file.window_count; i++) {
		const struct window_tally *window = &tally->windows[i];

		if (window->start_ns / NS_PER_US > RUN_TIME_MAX_US / 2)
			return false;
		for (size_t k = 0; k < window->count; k++)
			if (window->times_ns[k] < NS_PER_US || window->times_ns[k] > 10 * NS_PER_S)
				return false;
	}
	return true;
}

static void export(struct run_tally *tally, export_fn *write, struct output *ret)
{
	struct client_error error;

	if (write(tally, false, output_begin(ret, NULL), &error) < 0)
		fuzz_fail("the second reading failed: %s", error.message);
	output_end(ret);
}

static void check_trace(struct run_tally *tally)
{
	_cleanup_output_ struct output output;
	json_auto_t *trace = NULL;
	const json_t *event;
	size_t frames = 0;
	json_error_t error;
	size_t i;

	export(tally, export_perfetto, &output);
	trace = json_loadb(output.text, output.length, JSON_DECODE_INT_AS_REAL, &error);
	if (!trace)
		fuzz_fail("the trace is not JSON: %s", error.text);
	json_array_foreach(api_lookup(trace, "traceEvents"), i, event) {
		check(!(api_number(event, "ts") < 0) && !(api_number(event, "dur") < 0));
		check(!(api_number(event, "dur") > (double)RUN_TIME_MAX_US));
		frames += !isnan(api_number(event, "args.frame")) && api_lookup(event, "dur") &&
			  strcmp(api_text(event, "cat", ""), "frame") == 0;
	}
	check(frames == (tally->file.is_sampled ? 0 : count_frames(tally, false)));
}

/* Each line has a stack, and a weight above 0. */
static void check_folded(struct run_tally *tally)
{
	_cleanup_output_ struct output output;

	export(tally, export_folded, &output);
	check(is_printable(output.text, output.length));
	for (const char *line = output.text; line < output.text + output.length;
	     line = strchr(line, '\n') + 1) {
		const char *end = strchr(line, '\n'),
			   *blank = memrchr(line, ' ', (size_t)(end - line));

		check(blank > line && blank + 1 + strspn(blank + 1, DIGITS) == end &&
		      blank[1] > '0');
	}
}

/* What gpactl writes, it must read again, with no frame lost or gained. */
static void check_log(struct run_tally *tally, export_fn *write)
{
	size_t expected = count_frames(tally, write == export_mangohud);
	_cleanup_(run_tally_done) struct run_tally again = { 0 };
	_cleanup_output_ struct output output;
	_cleanup_memory_file_ struct memory_file file = { .fd = -1 };
	struct client_error error;
	int r;

	export(tally, write, &output);
	check(is_printable(output.text, output.length));
	if (expected == 0 || !fits_in_a_log(tally))
		return;
	file = memory_file_new(output.text, output.length);
	r = run_tally_read(&again, file.path, no_choice, &error);
	/* A log of presents is written in one schema, which lacks some times at either end. */
	if (write == export_presentmon && tally->file.schema && (r == 0 || r == -ENODATA))
		return;
	if (r < 0)
		fuzz_fail("an export cannot be read: %s", error.message);
	check(count_frames(&again, false) == expected);
}

enum {
	VIEW_OUTLINE = -1,
	VIEW_SUMMARY = -2,
	VIEW_GPU_JOBS = -3,
};

/* A process's first page, or one of those in place of its pid. */
static json_t *view_of(const char *path, int64_t pid)
{
	_cleanup_output_ struct output output;
	FILE *out = output_begin(&output, NULL);
	struct client_error error;
	json_error_t problem;
	json_t *view;

	if ((pid == VIEW_OUTLINE    ? run_view_outline(path, out, &error)
	     : pid == VIEW_SUMMARY  ? run_view_summary(path, -1, NAN, out, &error)
	     : pid == VIEW_GPU_JOBS ? run_view_gpu_jobs(path, 100, 5000, out, &error)
				    : run_view_process(path, pid, NO_SERIES, 0, out, &error)) < 0)
		fuzz_fail("the dashboard cannot read it: %s", error.message);
	output_end(&output);
	view = json_loadb(output.text, output.length, JSON_DECODE_INT_AS_REAL, &problem);
	if (!view)
		fuzz_fail("the dashboard's view is not JSON: %s", problem.text);
	return view;
}

static void check_views(const char *path, const struct run_tally *tally)
{
	int64_t pid = tally->file.window_count ? tally->file.windows[0].pid : 0;
	json_auto_t *outline = view_of(path, VIEW_OUTLINE), *page = view_of(path, MAX(pid, 0));
	json_auto_t *span = view_of(path, VIEW_GPU_JOBS);

	json_decref(view_of(path, VIEW_SUMMARY));
	FOR_EACH_JSON(job, api_lookup(span, "jobs"))
		check(api_number(job, "queued_ms") >= 0 && api_number(job, "running_ms") >= 0 &&
		      api_number(job, "end_monotonic_us") >= 100);
	check(api_number(outline, "first_us") <= api_number(outline, "last_us"));
	check(api_number(page, "frame_count") ==
	      (double)json_array_size(api_lookup(page, "frames")));
}

static void check_file(const char *data, size_t size)
{
	_cleanup_(run_tally_done) struct run_tally tally = { 0 };
	struct client_error error = { "" };
	json_auto_t *report = NULL;
	_cleanup_memory_file_ struct memory_file file = memory_file_new(data, size);
	const char *path = file.path;
	int r = report_file(path, no_choice, &report, &error);

	if (r < 0) {
		check(r != -ENOMEM && strstr(error.message, path));
		return;
	}
	check_report(report, file.path);
	/* Now and then by name, which costs another reading. */
	if (run_tally_read(&tally, path, (struct run_choice){ .process = size % 8 ? NULL : "game" },
			   &error) < 0) {
		check(strstr(error.message, "has no frames of process 'game'"));
		run_tally_done(&tally);
		check(run_tally_read(&tally, path, no_choice, &error) == 0);
	}
	check_views(path, &tally);
	check_trace(&tally);
	if (!tally.file.is_sampled) {
		check_folded(&tally);
		check_log(&tally, export_presentmon);
	}
	check_log(&tally, export_mangohud);
}

/* Each keeps to its own format, so that its time is not spent on the other's. */
void fuzz_recording(char *input, size_t size)
{
	if (strncmp(input, RECORDING_MAGIC, strlen("gpad")) == 0)
		check_file(input, size);
}

void fuzz_csv(char *input, size_t size)
{
	if (!text_after(input, RECORDING_MAGIC))
		check_file(input, size);
}
