/* 'gpactl diagnose': finds out by experiment what limits a running program's frame rate. */
#include <string.h>

#include "cli/flags.h"
#include "cli/gpactl/attach.h"
#include "cli/gpactl/gpactl.h"
#include "cli/print/format.h"
#include "cli/print/output.h"
#include "cli/print/report.h"
#include "client/fields.h"
#include "client/report/diagnosis.h"
#include "common/util/log.h"
#include "common/util/text.h"

static const char usage[] =
	"Usage: gpactl diagnose [OPTION...] PID\n"
	"\n"
	"Find out what limits a running OpenGL program: fragments, vertices, the CPU or\n"
	"a cap. It times the program under each override by turns, so its picture\n"
	"flickers meanwhile. However this ends, the program is left as it was.\n"
	"\n"
	"Options:\n"
	"  -d, --duration TIME  take about this long (8s)\n"
	"      --json           print JSON\n"
	"  -h, --help           show this help\n";

/* The diagnosis as a struct, whose members are named after its JSON keys. */
struct experiment_row {
	json_t *overrides;
	const char *unsupported;
	double frame_count, frame_time_ms, uncertainty_ms, saved_percent, saved_uncertainty_percent;
};

struct diagnosis_view {
	const char *name, *bound, *reason;
	double pid, frame_time_ms, round_count, duration_s, delay_ms;
	json_t *advice, *notes;
	LIST_OF(struct experiment_row) experiments;
};

/* clang-format off */
static const struct json_field row_fields[] = {
	FIELD_AT(experiment_row, unsupported, "obstacle"),
	FIELDS(experiment_row, overrides, frame_count, frame_time_ms, uncertainty_ms, saved_percent,
	       saved_uncertainty_percent), { 0 },
}, view_fields[] = {
	FIELDS(diagnosis_view, name, bound, reason, pid, frame_time_ms, round_count, duration_s,
	       delay_ms, advice, notes),
	FIELD_LIST(diagnosis_view, experiments, row_fields, SIZE_MAX), { 0 },
};
/* clang-format on */

static void print_experiment(const struct experiment_row *row, bool is_baseline)
{
	printf("%-25s", is_baseline ? "baseline" : format_json(row->overrides, UNIT_COUNT).text);
	if (isnan(row->frame_time_ms)) {
		printf(" not run: %s\n", *row->unsupported ? row->unsupported : "it had no frames");
		return;
	}
	printf(" %9.2f %-10s", row->frame_time_ms, format_margin(row->uncertainty_ms, 2).text);
	if (is_baseline)
		printf(" %14s", "");
	else
		printf(" %+5.0f%% %-7s", fabs(row->saved_percent) < 0.5 ? 0 : -row->saved_percent,
		       format_margin(row->saved_uncertainty_percent, 0).text);
	printf(" %7.0f%s\n", row->frame_count, *row->unsupported ? " *" : "");
}

static void print_diagnosis(const struct diagnosis_view *view)
{
	static const char *const verdicts[][2] = {
		{ "fragment", "Bound by fragments." }, { "vertex", "Bound by vertices." },
		{ "cpu", "Bound by the CPU." },        { "capped", "The frame rate is capped." },
		{ "unclear", "It is unclear." },
	};
	size_t i = 0;

	printf("%s (pid %.0f) at %.1f fps: %.0f rounds in %.1fs\n\n", format_text(view->name).text,
	       view->pid, 1000 / view->frame_time_ms, view->round_count, view->duration_s);
	printf("%-25s %9s %10s %6s %7s %7s\n", "EXPERIMENT", "FRAME ms", "", "CHANGE", "",
	       "FRAMES");
	FOR_EACH_ELEMENT(row, view->experiments)
		print_experiment(row, row == view->experiments.at);
	printf("\n+- is a 95%% confidence interval. The delay adds %.2f ms of CPU time to a "
	       "frame.\n",
	       view->delay_ms);
	FOR_EACH_ELEMENT(row, view->experiments)
		if (*row->unsupported && !isnan(row->frame_time_ms))
			print_paragraph("*",
					format_cell("%.64s left some draws as they are: %s.",
						    format_json(row->overrides, UNIT_COUNT).text,
						    row->unsupported)
						.text);
	while (i + 1 < ARRAY_SIZE(verdicts) && strcmp(verdicts[i][0], view->bound) != 0)
		i++;
	putchar('\n');
	print_paragraph("Verdict", format_cell("%s %s", verdicts[i][1], view->reason).text);
	print_advice(view->advice);
}

static int show(const json_t *diagnosis, const struct channel *channel, bool json,
		struct client_error *error)
{
	struct diagnosis_view view = { 0 };

	if (fields_decode(view_fields, diagnosis, &view) < 0)
		return fail_for_memory(error);
	if (json)
		print_json(diagnosis);
	else
		print_diagnosis(&view);
	log_notes(channel->name, view.notes);
	if (text_matches(view.bound, "@(fragment|vertex)"))
		log_hint("'gpactl capture %d -o FILE' finds the costliest draws", channel->pid);
	else if (text_matches(view.bound, "cpu"))
		log_hint("'gpactl profile --cpu %d' names the functions; without --cpu, the GL "
			 "calls",
			 channel->pid);
	fields_free(view_fields, &view);
	return 0;
}

static int run(pid_t pid, uint64_t budget_ns, bool json)
{
	struct channel channel = { .fd = -1 };
	json_auto_t *diagnosis = NULL;
	struct daemon_address daemon;
	struct client_error error;
	int r = attach(pid, "diagnoses", &daemon, &channel, &error);

	if (r >= 0)
		log_hint("experimenting on %s for about %.0f s, or longer if it is slow",
			 channel.name, ns_to_s(budget_ns));
	if (r >= 0)
		r = diagnose(daemon.socket, &channel, budget_ns, &diagnosis, &error);
	channel_close(&channel);
	if (r >= 0)
		r = show(diagnosis, &channel, json, &error);
	return detach(&channel, r, &error);
}

int command_diagnose(int argc, char **argv)
{
	uint64_t budget_ns = DIAGNOSIS_BUDGET_NS;
	bool json = false;
	const struct flag flags[] = {
		{ "duration", 'd', .time_ns = &budget_ns, .min = NS_PER_S, .max = 300 * NS_PER_S },
		{ "json", .on = &json },
		{ 0 },
	};
	int status = parse_flags(argc, argv, usage, flags);
	pid_t pid;

	if (status != FLAGS_TAKEN)
		return status;
	if (!parse_pid("diagnose", argv[optind], &pid))
		return EXIT_USAGE;
	if (optind + 1 < argc)
		return log_usage("diagnose takes one pid, and not also '%s'", argv[optind + 1]);
	return run(pid, budget_ns, json);
}
