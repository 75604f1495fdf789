#include "client/run-tally.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "client/lookup.h"
#include "common/parse.h"
#include "common/text.h"

/* What a report shows. A recording has hundreds more, which are not worth parsing for it. */
static const char *const wanted_metrics[] = {
	"host.@(cpu.busy_percent|on_mains)",
	"host.@(rapl|batteries)*.power_w",
	"processes*([!.]).@(cpu_percent|gpu_percent|rss_bytes|gpu_memory_bytes)",
	"gpus*].@(busy_percent|clock_mhz|temperature_c|power_w|vram_used_bytes|throttle.*)",
};

static bool is_wanted(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(wanted_metrics) && strlen(path) <= 256; i++)
		if (text_matches(path, wanted_metrics[i]))
			return true;
	return false;
}

static void find_counter_places(struct run_tally *tally)
{
	const json_t *names = api_lookup(tally->file.about, "counters");

	tally->has_counter_places = true;
	for (size_t metric = 0; metric < PER_FRAME_METRICS; metric++)
		tally->counter_places[metric] =
			api_place(names, per_frame_metrics.metrics[metric].key);
}

static int on_frame(void *userdata, const struct run_frame *frame)
{
	struct run_tally *tally = userdata;
	double values[PER_FRAME_METRICS];

	if (frame->time_ns != RUN_TIME_UNKNOWN && ++tally->frames > TALLY_FRAMES_MAX)
		return -E2BIG;
	if (frame->counters && !tally->has_counter_places)
		find_counter_places(tally);
	for (size_t i = 0; frame->counters && i < PER_FRAME_METRICS; i++)
		values[i] = tally->counter_places[i] < RUN_COUNTERS_MAX
				    ? frame->counters[tally->counter_places[i]]
				    : NAN;
	return window_tally_add_frame(&tally->windows[frame->window], frame,
				      frame->counters ? values : NULL);
}

static void on_hitch(void *userdata, size_t place, json_t *hitch)
{
	struct run_tally *tally = userdata;

	tally->lacks_memory |= window_tally_add_hitch(&tally->windows[place], hitch) < 0;
}

static int on_metric(void *userdata, const char *path)
{
	struct run_tally *tally = userdata;
	char *copy;

	if (!is_wanted(path))
		return -1;
	copy = strdup(path);
	if (!copy ||
	    ARRAY_GROW(tally->metrics, tally->metric_capacity, tally->metric_count + 1) < 0) {
		free(copy);
		tally->lacks_memory = true;
		return -1;
	}
	tally->metrics[tally->metric_count] = (struct metric_tally){ copy, 0, 0, NAN, NAN };
	return (int)tally->metric_count++;
}

static void on_value(void *userdata, int tag, uint64_t time_ns, double value)
{
	struct run_tally *tally = userdata;
	struct metric_tally *metric = &tally->metrics[tag];

	metric->count++;
	metric->sum += value;
	metric->least = fmin(metric->least, value);
	metric->most = fmax(metric->most, value);
	if (!tally->first_value_ns)
		tally->first_value_ns = time_ns;
	tally->last_value_ns = time_ns;
}

const struct metric_tally *run_tally_metric(const struct run_tally *tally, const char *format, ...)
{
	char path[256];
	va_list args;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	for (size_t i = 0; i < tally->metric_count; i++)
		if (tally->metrics[i].count && strcmp(tally->metrics[i].path, path) == 0)
			return &tally->metrics[i];
	return NULL;
}

static uint64_t swaps_of(const struct run_tally *tally, int64_t pid)
{
	uint64_t swaps = 0;

	for (size_t i = 0; i < tally->file.window_count; i++)
		swaps += tally->file.windows[i].pid == pid ? tally->windows[i].swaps : 0;
	return swaps;
}

static const char *name_of(const struct run_tally *tally, int64_t pid)
{
	return api_text(run_file_process(&tally->file, pid), "name", "");
}

/* The kernel cuts a name to 15 bytes. */
static bool is_named(const struct run_tally *tally, int64_t pid, const char *process)
{
	const char *name = name_of(tally, pid);
	uint64_t number;

	if (parse_uint(process, 1, INT64_MAX, &number) == 0 && (int64_t)number == pid)
		return true;
	return strlen(name) == 15 ? strncasecmp(name, process, 15) == 0
				  : *name && strcasecmp(name, process) == 0;
}

static int fail_with_choice(const struct run_tally *tally, const char *process,
			    struct client_error *error)
{
	char list[400] = "", item[80];
	const json_t *about;
	const char *pid;

	json_object_foreach(tally->file.processes, pid, about) {
		snprintf(item, sizeof(item), "%.20s (%.40s)", pid, api_text(about, "name", "?"));
		if (swaps_of(tally, strtoll(pid, NULL, 10)))
			text_append(list, sizeof(list), ", ", item);
	}
	return client_fail(error, -ESRCH, "%s has no frames of process '%.40s'; it names %s",
			   tally->file.lines.path, process, *list ? list : "none that drew");
}

static int choose_process(struct run_tally *tally, const char *process, struct client_error *error)
{
	double most = 0;

	tally->pid = api_integer(tally->file.about, "pid");
	for (size_t i = 0; i < tally->file.window_count; i++) {
		int64_t pid = tally->file.windows[i].pid;
		double weight = (double)swaps_of(tally, pid);

		/* Windows' compositor is in every unfiltered PresentMon log. */
		if (!process && strcasecmp(name_of(tally, pid), "dwm.exe") == 0)
			weight = 0.5;
		if (weight > most && (!process || is_named(tally, pid, process))) {
			most = weight;
			tally->pid = pid;
		}
	}
	return process && most == 0 ? fail_with_choice(tally, process, error) : 0;
}

static bool overlaps_chosen(const struct run_tally *tally, const struct window_tally *window)
{
	for (const struct window_tally *w = tally->windows;
	     w < tally->windows + tally->file.window_count; w++)
		if (w->is_chosen && w->start_ns < window->end_ns && window->start_ns < w->end_ns)
			return true;
	return false;
}

static int most_frames_first(const void *left, const void *right)
{
	const struct window_tally *a = *(struct window_tally *const *)left;
	const struct window_tally *b = *(struct window_tally *const *)right;

	return a->swaps != b->swaps ? (a->swaps < b->swaps) - (a->swaps > b->swaps)
				    : (a > b) - (a < b);
}

/* The busiest, and those that took its place: one that draws beside it would distort its rate. */
static void choose_windows(struct run_tally *tally)
{
	struct window_tally *own[RUN_WINDOWS_MAX];
	size_t count = 0;

	for (size_t i = 0; i < tally->file.window_count; i++)
		if (tally->file.windows[i].pid == tally->pid)
			own[count++] = &tally->windows[i];
	qsort(own, count, sizeof(struct window_tally *), most_frames_first);
	for (size_t i = 0; i < count; i++)
		own[i]->is_chosen = !overlaps_chosen(tally, own[i]);
}

/* The one that the process drew with, or else the busiest. */
static void choose_gpu(struct run_tally *tally)
{
	const char *own = api_text(run_file_process(&tally->file, tally->pid), "gpu", NULL);
	double most = -2;

	text_copy(tally->gpu, sizeof(tally->gpu), own ? own : "");
	for (size_t i = 0; !own && i < tally->metric_count; i++) {
		const struct metric_tally *metric = &tally->metrics[i];
		const char *id = text_after(metric->path, "gpus[");
		double busy = strstr(metric->path, "].busy_percent")
				      ? metric->sum / (double)metric->count
				      : -1;

		if (id && metric->count && busy > most) {
			most = busy;
			snprintf(tally->gpu, sizeof(tally->gpu), "%.*s", (int)strcspn(id, "]"), id);
			text_make_valid(tally->gpu);
		}
	}
}

int run_tally_new(const char *path, const char *process, struct run_tally **ret,
		  struct client_error *error)
{
	_cleanup_(run_tally_freep) struct run_tally *tally = calloc(1, sizeof(*tally));
	const struct run_visitor visitor = { tally,
					     true,
					     .frame = on_frame,
					     .hitch = on_hitch,
					     .metric = on_metric,
					     .value = on_value };
	int r = tally ? run_file_open(&tally->file, path, error) : 0;

	if (tally && r >= 0)
		r = run_file_read(&tally->file, &visitor, error);
	if (r < 0)
		return r;
	if (!tally || tally->lacks_memory)
		return fail_to_fit(error, path);
	r = choose_process(tally, process, error);
	if (r < 0)
		return r;
	choose_windows(tally);
	choose_gpu(tally);
	*ret = take_ptr(tally);
	return 0;
}

void run_tally_free(struct run_tally *tally)
{
	if (!tally)
		return;
	for (size_t i = 0; i < tally->file.window_count; i++)
		window_tally_done(&tally->windows[i]);
	for (size_t i = 0; i < tally->metric_count; i++)
		free(tally->metrics[i].path);
	free(tally->metrics);
	run_file_close(&tally->file);
	free(tally);
}
