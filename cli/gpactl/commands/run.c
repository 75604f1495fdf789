/* 'gpactl run': runs a program with the shim preloaded, and summarizes its frames. */
#include <inttypes.h>

#include "analysis/frame-stats.h"
#include "cli/connect.h"
#include "cli/flags.h"
#include "cli/gpactl/gpactl.h"
#include "cli/gpactl/launch.h"
#include "cli/gpactl/override-names.h"
#include "cli/print/format.h"
#include "cli/print/hitch.h"
#include "client/control/control.h"
#include "client/daemon/pages.h"
#include "client/launch/call-counts.h"
#include "client/launch/child.h"
#include "client/launch/preload.h"
#include "client/launch/stack-sampler.h"
#include "client/report/gpu-waits.h"
#include "client/report/places.h"
#include "common/util/log.h"

#define PLACES_SHOWN 5
#define WAITS_SHOWN 3
#define DAEMON_TIMEOUT_S 5

static const char usage[] =
	"Usage: gpactl run [OPTION...] [--] PROGRAM [ARGUMENT...]\n"
	"\n"
	"Run a program so that gpad sees its OpenGL and Vulkan frames, and sum them up\n"
	"when it ends. Its input, output, signals and exit status are passed on.\n"
	"\n"
	"Options:\n"
	"  -q, --quiet           print no summary; without --calls, become the program\n"
	"      --calls FILE      save how often each GL function was called, as CSV\n"
	"      --force           replace that file even if it is of another kind\n"
	"      --time-calls      time every GL call, so that a hitch can name any\n"
	"      --no-stacks       do not sample the stacks of late frames\n"
	"      --override NAMES  start with these overrides on; see 'gpactl override'\n"
	"  -h, --help            show this help\n";

struct run_options {
	struct daemon_address daemon;
	const char *calls_path;
	bool quiet, force;
};

static struct cell format_rate(uint64_t frames, uint64_t time_ns)
{
	return format_metric(UNIT_FPS, frame_rate(frames, time_ns));
}

/* Every frame's own jobs take some time, so the waits that are small beside the first are left out.
 */
static void add_gpu_lines(json_t *lines, const struct gpu_wait_tally *waits)
{
	json_auto_t *rows = gpu_wait_tally_rows(waits);

	FOR_EACH_JSON(row, rows) {
		json_int_t count = api_integer(row, "count");
		double ms = api_number(row, "time_ms");

		if (row_index < WAITS_SHOWN &&
		    ms >= api_number(json_array_get(rows, 0), "time_ms") / 10)
			json_array_append_new(
				lines,
				json_sprintf("GPU: %s, %s in %lld hitch%s",
					     format_text(gpu_wait_row_text(row).text).text,
					     format_span(ms).text, count, count == 1 ? "" : "es"));
	}
	if (waits->missed_vblanks > 0)
		json_array_append_new(lines,
				      json_string(missed_vblanks_text(waits->missed_vblanks).text));
}

/* The daemon keeps only its latest hitches, so these sums can cover only a part of a long run. */
static void print_hitches(const struct daemon_address *daemon,
			  const struct control_process *process)
{
	const struct api_endpoint endpoint = { .socket = daemon->socket,
					       .timeout_s = DAEMON_TIMEOUT_S };
	_cleanup_(place_tally_done) struct place_tally tally = { 0 };
	_cleanup_(gpu_wait_tally_done) struct gpu_wait_tally waits = { 0 };
	struct cell query = format_cell("/v1/hitches?all=1&pid=%u&", process->pid);
	uint64_t cursor = 0, count = 0;
	json_auto_t *lines = NULL;
	struct client_error error;

	for (bool has_more = true; has_more;) {
		json_auto_t *page = NULL;

		has_more = page_get(&endpoint, query.text, false, &cursor, &page, &error) == 0 &&
			   json_is_true(api_lookup(page, "more"));
		FOR_EACH_JSON(item, api_lookup(page, "hitches")) {
			struct run_hitch hitch = run_hitch_from(item);

			count += place_tally_add(&tally, &hitch) == 0 &&
				 gpu_wait_tally_add(&waits, item) == 0;
		}
	}
	lines = place_tally_lines(&tally, PLACES_SHOWN);
	add_gpu_lines(lines, &waits);
	if (json_array_size(lines) > 0 && count < process->hitches)
		log_message("  of the %" PRIu64 " that the daemon still has:", count);
	FOR_EACH_JSON(line, lines)
		log_message("  %s", json_string_value(line));
}

static void print_process(const struct daemon_address *daemon,
			  const struct control_process *process)
{
	struct cell windows = format_cell(" in %u windows", process->windows);

	log_message("%s (pid %u) drew %" PRIu64 " frame%s%s", process->name, process->pid,
		    process->frames, process->frames == 1 ? "" : "s",
		    process->windows > 1 ? windows.text : "");
	if (!process->timed_frames)
		return;
	log_message("  of %" PRIu64 " frame time%s: average %s fps, 1%% low %s, 0.1%% low %s",
		    process->timed_frames, process->timed_frames == 1 ? "" : "s",
		    format_rate(process->timed_frames, process->time_ns).text,
		    format_rate(1, process->low_1_ns).text,
		    format_rate(1, process->low_0_1_ns).text);
	log_message("  longest frame %s, %" PRIu64 " hitch%s",
		    format_metric(UNIT_MS, ns_to_ms(process->max_ns)).text, process->hitches,
		    process->hitches == 1 ? "" : "es");
	if (process->hitches == 0)
		return;
	print_hitches(daemon, process);
	log_message("  'gpastat --hitches --pid %u' says why", process->pid);
}

static void print_run_summary(const struct daemon_address *daemon, uint64_t run,
			      const struct child *child, const char *program)
{
	struct client_error error;
	struct control_reply reply;

	if (control_list_run(run, &reply, &error) < 0) {
		log_message("no summary: %s", error.message);
		return;
	}
	if (reply.count == 0 &&
	    child_explain_failure(child, program, "gpad saw a frame", &error) < 0)
		log_message("%s", error.message);
	else if (reply.count == 0)
		log_message("%s drew no frame that the shim could see. If it never swaps, "
			    "end its frames with gpa_frame_end(); see gpa(3). gpactl(1) says which "
			    "other programs the shim cannot see",
			    program);
	for (size_t i = 0; i < MIN(reply.count, CONTROL_PROCESSES_MAX); i++)
		print_process(daemon, &reply.processes[i]);
	if (reply.count > CONTROL_PROCESSES_MAX)
		log_message("and %u more processes drew fewer frames",
			    reply.count - CONTROL_PROCESSES_MAX);
}

static int run_as_child(char *const *argv, const struct run_options *options, uint64_t run,
			int *sampler)
{
	_cleanup_(calls_done) struct calls calls = { .memory = -1 };
	const char *calls_path = options->calls_path;
	struct client_error error;
	struct child child = { 0 };
	int r;

	if (calls_path && calls_start(&calls, calls_path, options->force, &error) < 0)
		return fail_on_own(&error);
	r = child_start(&child, argv);
	if (r < 0)
		return fail_to_run(argv[0], r);
	await_child_end(&child, argv[0]);
	await_stacks(run);
	stack_sampler_release(sampler);
	if (!options->quiet)
		print_run_summary(&options->daemon, run, &child, argv[0]);
	r = calls_path ? calls_save(&calls, &error) : 0;
	if (r < 0)
		log_message("%s", error.message);
	return end_as_child(&child, r);
}

int command_run(int argc, char **argv)
{
	struct client_error error;
	struct run_options options = { 0 };
	bool time_calls = false, no_stacks = false;
	_cleanup_close_ int sampler = -1;
	uint64_t run;
	struct override_choice choice = { 0 };
	const struct flag flags[] = {
		{ "quiet", 'q', .on = &options.quiet },
		{ "calls", .text = &options.calls_path },
		{ "force", .on = &options.force },
		{ "time-calls", .on = &time_calls },
		{ "no-stacks", .on = &no_stacks },
		{ "override", .take = take_overrides, .target = &choice },
		{ 0 },
	};
	int status = parse_leading_flags(argc, argv, usage, flags);

	if (status != FLAGS_TAKEN)
		return status;
	if (optind == argc)
		return log_usage("run needs a program, as in: gpactl run -- glxgears");
	if (options.force && !options.calls_path)
		log_message("--force has no effect without --calls");

	/* The program matters more than its measurement, and the shim keeps looking. */
	if (connect_daemon(&options.daemon, &error) < 0)
		log_message("%s; frames will show once one runs", error.message);
	if (preload_shim(time_calls, &error) < 0 ||
	    (choice.is_made && preload_overrides(choice.overrides, &error) < 0))
		return fail_on_own(&error);
	run = preload_new_run();
	if (!no_stacks)
		sampler = start_stack_sampler(run);
	if (!options.quiet || options.calls_path)
		return run_as_child(argv + optind, &options, run, &sampler);
	stack_sampler_release(&sampler);
	execvp(argv[optind], argv + optind);
	return fail_to_run(argv[optind], -errno);
}
