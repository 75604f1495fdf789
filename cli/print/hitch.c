/* Describes a hitch's cause and context in words. */
#include "cli/print/hitch.h"

#include <limits.h>
#include <string.h>

#include "cli/print/output.h"
#include "cli/print/stack.h"
#include "client/lookup.h"
#include "client/recording/gpu-wait.h"
#include "common/model/causes.h"
#include "common/util/macros.h"
#include "common/util/text.h"

#define STACK_NAMES_SHOWN 3
#define STACK_LINE_WIDTH 80
#define COUNTERS_SHOWN 3
#define REGIONS_SHOWN 4
#define COLUMNS "%-8s %7s %-15s %7s %9s %8s  "
#define NEXT_LINE "\n         "

/* Appends formatted text, made safe for a terminal, behind the separator unless it comes first. */
#define append(cell, separator, ...) \
	text_append((cell)->text, sizeof((cell)->text), separator, \
		    format_text(format_cell(__VA_ARGS__).text).text)

static void append_part(struct cell *cell, const char *separator, const struct hitch_details *hitch,
			const char *cause)
{
	double part_ms = api_number(hitch->parts_ms, cause);

	append(cell, separator, "%s", cause);
	if (!isnan(part_ms))
		append(cell, " ", "%s", format_metric(UNIT_MS, part_ms).text);
}

static void append_other_causes(struct cell *cell, const struct hitch_details *hitch)
{
	json_auto_t *others = run_hitch_other_causes(&hitch->base);

	FOR_EACH_JSON(other, others)
		if (json_is_string(other))
			append_part(cell, other_index == 0 ? ", also " : " and ", hitch,
				    json_string_value(other));
}

/* A small wait beside another cause would only be noise. */
static struct cell driver_thread_text(const struct hitch_details *hitch)
{
	const struct run_hitch_driver_thread *thread = &hitch->context.driver_thread;
	bool is_cause = cause_from_name(hitch->base.cause) == CAUSE_DRIVER_THREAD;
	struct cell cell = { "" };

	if (!is_cause &&
	    !(thread->time_ms >= (hitch->base.frame_time_ms - hitch->base.median_ms) / 4))
		return cell;
	if (!is_cause)
		append(&cell, "", "%s on the driver's thread",
		       format_metric(UNIT_MS, thread->time_ms).text);
	if (thread->blocked_ms > thread->time_ms / 2)
		append(&cell, ", ", "itself blocked for %s",
		       format_metric(UNIT_MS, thread->blocked_ms).text);
	/* The text of the cause already names a single candidate. */
	if (thread->candidates.count == 1 &&
	    strcmp(*thread->candidates.at, hitch->base.detail) == 0)
		return cell;
	if (thread->candidates.count > 0)
		append(&cell, ", ", "queued by");
	FOR_EACH_ELEMENT(name, thread->candidates)
		append(&cell, name == thread->candidates.at ? " " : " or ", "%s", *name);
	return cell;
}

struct cell hitch_cause_text(const struct hitch_details *hitch)
{
	struct cell cell = { "" };

	append_part(&cell, "", hitch, hitch->base.cause);
	if (*hitch->base.detail)
		append(&cell, " in ", "%s", hitch->base.detail);
	if (*hitch->context.waited_for_name)
		append(&cell, " on thread ", "%s", hitch->context.waited_for_name);
	if (*hitch->gl_function && strcmp(hitch->gl_function, hitch->base.detail) != 0)
		append(&cell, ", during ", "%s", hitch->gl_function);
	if (hitch->base.first_draw)
		append(&cell, ", ", "a program's first draw");
	/* If there is a text on the driver's thread, the other causes are printed after that. */
	if (!*driver_thread_text(hitch).text)
		append_other_causes(&cell, hitch);
	return cell;
}

static struct cell gpu_text(const struct run_hitch_gpu *gpu)
{
	struct cell cell = { "" };

	if (gpu->clock_dropped)
		append(&cell, ", ", "clock %.0f MHz (usually %.0f)", gpu->clock_mhz,
		       gpu->usual_clock_mhz);
	if (json_array_size(gpu->throttle) > 0)
		append(&cell, ", ", "throttled (%s)", format_json(gpu->throttle, UNIT_COUNT).text);
	FOR_EACH_ELEMENT(other, gpu->other_processes)
		append(&cell, ", ", "%.0f%% used by %.40s (pid %.0f)", other->busy_percent,
		       *other->name ? other->name : "?", other->pid);
	return cell;
}

/* Lists the counters that doubled. Rare kinds come first, since they are likeliest to matter. */
static struct cell counters_text(const json_t *counters)
{
	static const enum frame_counter order[] = {
		COUNT_COMPILES,   COUNT_LINKS, COUNT_UPLOAD_BYTES, COUNT_BUFFER_CREATIONS,
		COUNT_DISPATCHES, COUNT_DRAWS, COUNT_VERTICES,     COUNT_CALLS,
	};
	struct cell cell = { "" };

	for (size_t i = 0, shown = 0; i < ARRAY_SIZE(order) && shown < COUNTERS_SHOWN; i++) {
		const struct metric *metric = &per_frame_metrics.metrics[order[i]];
		const json_t *pair = api_lookup(counters, metric->key);
		double count = api_number(pair, "frame"), usual = api_number(pair, "usual");

		if (!(count > 0 && count >= 2 * usual) || (order[i] == COUNT_CALLS && shown > 0))
			continue;
		append(&cell, ", ", "%s %.32s (usually %.32s)", metric->key,
		       format_metric(metric->unit, count).text,
		       format_metric(metric->unit, usual).text);
		shown++;
	}
	return cell;
}

static struct cell regions_text(const struct hitch_details *hitch)
{
	struct cell cell = { "" };

	for (size_t i = 0; i < MIN(hitch->regions.count, REGIONS_SHOWN); i++) {
		const struct run_span *region = &hitch->regions.at[i];

		if (strcmp(region->kind, "marker") == 0)
			append(&cell, ", ", "marker %.64s", region->name);
		else
			append(&cell, ", ", "%s%.64s %.32s", i == 0 ? "region " : "", region->name,
			       format_metric(UNIT_MS, region->duration_ms).text);
	}
	return cell;
}

/* With a multi-line separator, a function name that does not fit starts a new line. */
static void print_kernel_stack(const struct hitch_details *hitch, const char *separator)
{
	int column = 0;

	for (size_t i = 0; i < MIN(hitch->context.kernel_stack.count, STACK_NAMES_SHOWN); i++) {
		struct cell name = format_text(hitch->context.kernel_stack.at[i]);

		if (i == 0)
			column = printf("%sslept in %s", separator, name.text);
		else if (*separator == '\n' && column + 3 + strlen(name.text) > STACK_LINE_WIDTH)
			column = printf("%s       < %s", separator, name.text);
		else
			column += printf(" < %s", name.text);
	}
}

struct cell missed_vblanks_text(double count)
{
	return format_cell("missed %.0f vblank%s", count, count == 1 ? "" : "s");
}

void print_hitch_context(const struct hitch_details *hitch, const char *separator)
{
	struct cell gpu = gpu_text(&hitch->context.gpu);
	struct cell counters = counters_text(hitch->context.counters);
	struct cell regions = regions_text(hitch);
	struct cell queued = driver_thread_text(hitch);
	struct gpu_wait_text wait = gpu_wait_sentence(hitch->base.json);
	const json_t *overrides = hitch->context.overrides;

	if (*queued.text) {
		append_other_causes(&queued, hitch);
		printf("%s%s", separator, queued.text);
	}
	if (*wait.text)
		printf("%sGPU: %s", separator, format_text(wait.text).text);
	if (hitch->missed_vblanks > 0)
		printf("%s%s", separator, missed_vblanks_text((double)hitch->missed_vblanks).text);
	print_hitch_place(&hitch->stacks, separator);
	if (*regions.text)
		printf("%s%s", separator, regions.text);
	if (json_array_size(overrides) > 0)
		printf("%sunder %s", separator, format_json(overrides, UNIT_COUNT).text);
	print_kernel_stack(hitch, separator);
	if (*counters.text)
		printf("%s%s", separator, counters.text);
	if (*counters.text && cause_from_name(hitch->base.cause) == CAUSE_CPU &&
	    json_is_false(hitch->context.all_calls_timed))
		printf("%s--time-calls would show GL's share", separator);
	if (*gpu.text)
		printf("%sGPU %s", separator, gpu.text);
}

void print_hitch_heading(void)
{
	printf(COLUMNS "%s\n", "TIME", "PID", "NAME", "FRAME", "TOOK", "USUAL", "CAUSE");
}

/* A pipe gets one line for each hitch. A terminal would break that in the middle of a word. */
void print_hitch_row(const json_t *json, bool with_stacks)
{
	_cleanup_(hitch_details_done) struct hitch_details hitch = { 0 };
	int room = output_width(), used;
	struct cell cause;

	hitch_details_decode(json, &hitch);
	cause = hitch_cause_text(&hitch);
	used = printf(COLUMNS, format_time(hitch.time_unix_ms).text, format_id(hitch.base.pid).text,
		      format_text(hitch.process).text, format_id(hitch.base.frame).text,
		      format_metric(UNIT_MS, hitch.base.frame_time_ms).text,
		      format_metric(UNIT_MS, hitch.base.median_ms).text);
	printf("%s%s", used + (int)strlen(cause.text) > room ? NEXT_LINE : "", cause.text);
	print_hitch_context(&hitch, room == INT_MAX ? "; " : NEXT_LINE);
	putchar('\n');
	if (with_stacks)
		print_whole_stacks(&hitch.stacks, strlen(NEXT_LINE) - 1);
}
