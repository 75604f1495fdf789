/* 'gpactl compare': checks a new run against a baseline, with limits for use in CI. */
#include <string.h>

#include "cli/flags.h"
#include "cli/gpactl/gpactl.h"
#include "cli/print/format.h"
#include "cli/print/output.h"
#include "cli/print/places.h"
#include "client/lookup.h"
#include "client/report/compare.h"
#include "client/report/gpu-waits.h"
#include "common/util/log.h"
#include "common/util/parse.h"
#include "common/util/text.h"

/* The statuses of diff(1), so that CI can tell a slower run from a missing one. */
#define EXIT_REGRESSED 1
#define EXIT_TROUBLE 2
#define LIMIT_MAX 1000000
#define ROW "%-18s %10s %10s"

static const char usage[] =
	"Usage: gpactl compare [OPTION...] A B\n"
	"\n"
	"Compare run B with run A. Each is a recording, or another tool's frame log.\n"
	"Also list the places in the code whose hitches are new in B, or gone.\n"
	"Exits with 0 if B is within the limits, 1 if not, and 2 if it cannot tell.\n"
	"\n"
	"Options (a limit can also be 'off'):\n"
	"      --max-fps-drop PERCENT  of the average frame rate (5)\n"
	"      --max-low-drop PERCENT  of the 1% low (10)\n"
	"      --max-p99-rise PERCENT  of the 99th percentile frame time (off)\n"
	"      --max-hitch-rise COUNT  in hitches a minute; it also fails on much\n"
	"                              longer ones (off)\n"
	"  -p, --process NAME|PID      this process, not the one with most frames\n"
	"      --series NAME           a log's frames as rendered, presented or displayed\n"
	"      --json                  print the comparison and both reports as JSON\n"
	"  -h, --help                  show this help\n";

struct limit_flag {
	const char *name;
	double *limit;
};

static int parse_limit(void *target, const char *text, struct client_error *error)
{
	const struct limit_flag *flag = target;
	char number[32];

	*flag->limit = NAN;
	snprintf(number, sizeof(number), "%.*s", (int)strcspn(text, "%"), text);
	if (strcmp(text, "off") == 0 || (text_matches(text + strlen(number), "?(%)") &&
					 parse_decimal(number, 0, LIMIT_MAX, flag->limit) == 0))
		return 0;
	return client_fail(error, -EINVAL,
			   "--%s must be 'off' or a number from 0 to %d, not '%.80s'", flag->name,
			   LIMIT_MAX, text);
}

static struct flag flag_for(struct limit_flag *limit)
{
	return (struct flag){ limit->name, .take = parse_limit, .target = limit };
}

/* A change, or a limit on one, in the unit that the figure's threshold has. */
static struct cell format_change(enum threshold threshold, double change, bool is_limit)
{
	if (isnan(change))
		return format_text(NULL);
	if (threshold == THRESHOLD_TIME_LOST)
		return format_cell("%+.0fms", change);
	return format_cell(is_limit ? "%+g%s" : "%+.1f%s", change,
			   threshold == THRESHOLD_HITCH_RISE ? "" : "%");
}

static void print_figure(const json_t *row, bool is_sampled)
{
	const struct compared_figure *figure = compared_figure(api_text(row, "key", ""));
	double a = api_number(row, "a"), b = api_number(row, "b"), limit = api_number(row, "limit");
	enum threshold threshold = figure->threshold;
	bool is_absolute = threshold == THRESHOLD_HITCH_RISE || threshold == THRESHOLD_TIME_LOST;
	double change = is_absolute ? b - a : api_number(row, "change_percent");

	if (isnan(a) && isnan(b))
		return;
	printf(ROW " %9s", is_sampled && figure->unit == UNIT_COUNT ? "Samples" : figure->label,
	       format_metric(figure->unit, a).text, format_metric(figure->unit, b).text,
	       format_change(threshold, change, false).text);
	if (threshold < THRESHOLD_P99_RISE)
		limit = -limit;
	if (!isnan(limit))
		printf(" %7s  %s", format_change(threshold, limit, true).text,
		       json_is_true(api_lookup(row, "regressed")) ? "WORSE" : "ok");
	putchar('\n');
}

static void print_changed_places(const json_t *rows, const char *heading)
{
	if (json_array_size(rows) == 0)
		return;
	putchar('\n');
	print_places(rows, heading, PLACES_SHOWN);
}

static void print_gpu_waits(const json_t *rows)
{
	for (size_t i = 0; i < MIN(json_array_size(rows), GPU_WAITS_SHOWN); i++) {
		const json_t *row = json_array_get(rows, i);

		if (i == 0)
			printf("\n" ROW "\n", "GPU WAITS", "A", "B");
		printf(ROW "  %s\n", "", format_span(api_number(row, "a_ms")).text,
		       format_span(api_number(row, "b_ms")).text,
		       format_text(gpu_wait_row_text(row).text).text);
	}
}

static void print_comparison(const json_t *comparison)
{
	char series[24] = "";

	printf("A: %s\nB: %s\n\n", format_text(api_text(comparison, "a.file", "")).text,
	       format_text(api_text(comparison, "b.file", "")).text);
	if (api_text_is(comparison, "a.format", "presentmon") ||
	    api_text_is(comparison, "b.format", "presentmon"))
		snprintf(series, sizeof(series), "As %s", api_text(comparison, "series", ""));
	printf(ROW " %9s %7s\n", series, "A", "B", "CHANGE", "LIMIT");
	FOR_EACH_JSON(row, api_lookup(comparison, "figures"))
		print_figure(row, json_is_true(api_lookup(comparison, "a.sampled")));
	if (json_object_size(api_lookup(comparison, "hitch_causes")) > 0)
		printf("\n" ROW "\n", "HITCHES BY CAUSE", "A", "B");
	FOR_EACH_JSON_MEMBER(cause, row, api_lookup(comparison, "hitch_causes"))
		printf(ROW "\n", format_text(cause).text, format_at(row, "a", UNIT_COUNT).text,
		       format_at(row, "b", UNIT_COUNT).text);
	print_gpu_waits(api_lookup(comparison, "gpu_waits"));
	print_changed_places(api_lookup(comparison, "hitch_places.new"), "NEW IN B");
	print_changed_places(api_lookup(comparison, "hitch_places.gone"), "GONE IN B");
	FOR_EACH_JSON(note, api_lookup(comparison, "hitch_places.notes"))
		printf("%s%s.\n", note_index == 0 ? "\n" : "", json_string_value(note));
	puts(json_is_true(api_lookup(comparison, "regressed"))
		     ? "\nB is worse than the limits allow."
		     : "\nB is within the limits.");
}

static int compare(char *const *paths, struct run_choice choice, const double *limits, bool json)
{
	json_auto_t *comparison = NULL;
	struct client_error error;

	hint_at_reading(paths[0]);
	hint_at_reading(paths[1]);
	if (compare_files(paths, choice, limits, &comparison, &error) < 0) {
		log_message("%s", error.message);
		return EXIT_TROUBLE;
	}
	(json ? print_json : print_comparison)(comparison);
	log_notes(paths[0], api_lookup(comparison, "a.notes"));
	log_notes(paths[1], api_lookup(comparison, "b.notes"));
	if (!output_is_whole())
		return EXIT_TROUBLE;
	return json_is_true(api_lookup(comparison, "regressed")) ? EXIT_REGRESSED : EXIT_SUCCESS;
}

int command_compare(int argc, char **argv)
{
	double limits[THRESHOLDS] = { 5, 10, NAN, NAN };
	struct run_choice choice = { 0 };
	bool json = false;
	const struct flag flags[] = {
		flag_for(&(struct limit_flag){ "max-fps-drop", &limits[THRESHOLD_FPS_DROP] }),
		flag_for(&(struct limit_flag){ "max-low-drop", &limits[THRESHOLD_LOW_DROP] }),
		flag_for(&(struct limit_flag){ "max-p99-rise", &limits[THRESHOLD_P99_RISE] }),
		flag_for(&(struct limit_flag){ "max-hitch-rise", &limits[THRESHOLD_HITCH_RISE] }),
		RUN_CHOICE_FLAGS(choice),
		{ "json", .on = &json },
		{ 0 },
	};
	int status = parse_flags(argc, argv, usage, flags);

	if (status != FLAGS_TAKEN)
		return status;
	if (argc - optind != 2)
		return log_usage("compare takes two files: the baseline, and then the new run");
	return compare(argv + optind, choice, limits, json);
}
