/* gpactl profile: counts and times each GL function that a program calls. */
#include <string.h>

#include "cli/gpactl/cpu-profile.h"
#include "cli/gpactl/gpactl.h"
#include "cli/gpactl/session-command.h"
#include "cli/print/output.h"
#include "client/fields.h"
#include "common/util/json-number.h"
#include "common/util/text.h"

#define NAME_WIDTH_MIN 24
#define FIGURES_WIDTH 54

static const char usage[] =
	"Usage: gpactl profile [OPTION...] PID\n"
	"       gpactl profile [OPTION...] -- PROGRAM [ARGUMENT...]\n"
	"       gpactl profile --cpu [OPTION...] PID\n"
	"\n"
	"Count and time each GL function: for 3 s of a running program, or from the start\n"
	"to the end of a new one. The times are the CPU's, inside the calls.\n"
	"With --cpu, sample the stacks of the program's own code instead, for 5 s.\n"
	"\n"
	"Options:\n"
	"      --cpu             sample stacks, and list the functions that take the time\n"
	"      --folded          with --cpu, write folded stacks for a flame graph\n"
	"  -d, --duration TIME   for this long, to the end of a frame\n"
	"  -n, --frames N        for this many frames\n" SESSION_OPTIONS_HELP;

struct profile_row {
	char name[CALL_NAME_SIZE + 1];
	double calls, total_ms, max_ms;
};

struct call_profile {
	double frames, duration_ms, total_ms; /* the first two are NAN in place of 0 */
	LIST_OF(struct profile_row) rows;
};

static int costliest_first(const void *left, const void *right)
{
	const struct profile_row *a = left, *b = right;
	int order = (a->total_ms < b->total_ms) - (a->total_ms > b->total_ms);

	return order ? order : strcmp(a->name, b->name);
}

static struct call_profile read_profile(const struct profile_log *log)
{
	static struct profile_row rows[PROFILE_FUNCTIONS_MAX];
	struct call_profile profile = { log->head.frames ? (double)log->head.frames : NAN,
					log->head.time_ns ? ns_to_ms(log->head.time_ns) : NAN,
					.rows.at = rows };

	for (size_t i = 0; i < PROFILE_FUNCTIONS_MAX; i++) {
		const struct profile_entry *entry = &log->entries[i];
		struct profile_row *row = &rows[profile.rows.count];

		row->calls = (double)(entry->own.calls + entry->others.calls);
		row->total_ms = ns_to_ms(entry->own.time_ns + entry->others.time_ns);
		row->max_ms =
			fmax(ns_to_ms(entry->own.longest_ns), ns_to_ms(entry->others.longest_ns));
		memcpy(row->name, entry->name, sizeof(entry->name));
		text_make_valid(row->name);
		if (row->calls > 0)
			profile.total_ms += rows[profile.rows.count++].total_ms;
	}
	qsort(rows, profile.rows.count, sizeof(*rows), costliest_first);
	return profile;
}

static void print_table(const struct call_profile *profile)
{
	int width = NAME_WIDTH_MIN;

	printf("GL calls take %s, or %s%% of that\n\n",
	       format_brief_time(1e6 * profile->total_ms).text,
	       format_metric(UNIT_PERCENT, 100 * profile->total_ms / profile->duration_ms).text);
	FOR_EACH_ELEMENT(row, profile->rows)
		width = MAX(width, (int)strlen(row->name));
	width = MIN(width, MAX(output_width() - FIGURES_WIDTH, NAME_WIDTH_MIN));
	printf("%-*s %8s %7s %7s %7s %7s %5s %6s\n", width, "FUNCTION", "CALLS", "/FRAME", "TOTAL",
	       "MEAN", "MAX", "%GL", "%FRAME");
	FOR_EACH_ELEMENT(row, profile->rows)
		printf("%-*s %8.0f %7s %7s %7s %7s %5s %6s\n", width,
		       format_fitted(row->name, width).text, row->calls,
		       format_metric(UNIT_MEAN, row->calls / profile->frames).text,
		       format_brief_time(1e6 * row->total_ms).text,
		       format_brief_time(1e6 * row->total_ms / row->calls).text,
		       format_brief_time(1e6 * row->max_ms).text,
		       format_metric(UNIT_PERCENT, 100 * row->total_ms / profile->total_ms).text,
		       format_metric(UNIT_PERCENT, 100 * row->total_ms / profile->duration_ms)
			       .text);
}

static void print_profile(const void *log, pid_t pid, json_t *summary)
{
	const struct call_profile profile = read_profile(log);
	json_auto_t *list = json_array();

	if (!summary) {
		print_table(&profile);
		return;
	}
	/* clang-format off */
	FOR_EACH_ELEMENT(row, profile.rows)
		json_array_append_new(list, json_pack("{ss so so so so so so so}",
			"function", row->name,
			"calls", value_number(row->calls),
			"calls_per_frame", value_number(row->calls / profile.frames),
			"total_ms", value_number(row->total_ms),
			"mean_us", value_number(1000 * row->total_ms / row->calls),
			"max_us", value_number(1000 * row->max_ms),
			"gl_percent", value_number(100 * row->total_ms / profile.total_ms),
			"frame_percent", value_number(100 * row->total_ms / profile.duration_ms)));
	/* clang-format on */
	json_object_set_new(summary, "gl_time_ms", value_number(profile.total_ms));
	json_object_set(summary, "functions", list);
	print_json(summary);
}

int command_profile(int argc, char **argv)
{
	static const struct session_command command = {
		"profile", usage, { CLIENT_PROFILE, .duration_ns = 3 * NS_PER_S }, print_profile
	};

	if (wants_cpu_profile(argc, argv))
		return run_cpu_profile(argc, argv, usage);
	return session_command_run(&command, argc, argv);
}
