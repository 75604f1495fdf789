/* Has a stack sampler profile a running process, and prints where its threads' time went. */
#include "cli/gpactl/cpu-profile.h"

#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "cli/flags.h"
#include "cli/gpactl/attach.h"
#include "cli/gpactl/interrupt.h"
#include "cli/gpactl/launch.h"
#include "cli/print/output.h"
#include "client/files/output-file.h"
#include "client/launch/stack-sampler.h"
#include "client/lookup.h"
#include "client/report/cpu-profile.h"
#include "common/model/stack-report.h"
#include "common/util/json-number.h"
#include "common/util/log.h"

#define DEFAULT_DURATION_NS (5 * NS_PER_S)
#define POLL_MS 10
#define THREADS_SHOWN 8
#define FUNCTIONS_SHOWN 15
#define SHOWN_PERCENT_MIN 1
#define FIGURES_WIDTH 32

struct cpu_session {
	const char *path;
	uint64_t duration_ns;
	bool json, folded, force;
	struct output_file output;
	struct daemon_address daemon;
	int sampler; /* the socket to one that was started for this, or -1 */
	struct channel channel;
	double frames; /* NAN if the process has ended */
	struct cpu_tally tally;
	struct client_error error;
};

static void cpu_session_done(struct cpu_session *self)
{
	channel_close(&self->channel);
	closep(&self->sampler);
	output_file_close(&self->output);
	cpu_tally_done(&self->tally);
}

/* A program that runs without a sampler gets one for this time. */
static int open_profile(struct cpu_session *self, pid_t pid)
{
	int r = attach_with(channel_open_profile, pid, &self->daemon, &self->channel, &self->error);

	if (r != -ENOTCONN)
		return r;
	r = self->sampler = stack_sampler_for_pid(pid, true, &self->error);
	return r < 0 ? r
		     : channel_open_profile(self->daemon.socket, pid, &self->channel, &self->error);
}

static double count_frames(const struct cpu_session *self)
{
	_cleanup_(channel_close) struct channel again = { .fd = -1 };

	return channel_open_profile(self->daemon.socket, self->channel.pid, &again,
				    &(struct client_error){ 0 }) < 0
		       ? NAN
		       : (double)(again.frames - self->channel.frames);
}

/* Sampling ends at the deadline or at Ctrl-C, and the last reports follow when their symbols are
 * read. */
static int collect(struct cpu_session *self)
{
	_cleanup_free_ struct stack_report *report = malloc(STACK_REPORT_SIZE_MAX);
	struct profile_request request = { STACKS_MAGIC, .duration_ns = self->duration_ns };
	uint64_t start_ns = monotonic_ns();
	bool is_sampling = true, is_open = true;
	int r = channel_send(&self->channel, &request, sizeof(request), -1, &self->error);

	interrupt_catch();
	while (r >= 0 && is_open) {
		bool has_input =
			poll(&(struct pollfd){ self->channel.fd, POLLIN, 0 }, 1, POLL_MS) > 0;
		ssize_t length = has_input && report
					 ? read(self->channel.fd, report, STACK_REPORT_SIZE_MAX)
					 : 0;

		is_open = !has_input || (length > 0 && stack_report_accept(report, (size_t)length));
		if (has_input && is_open && cpu_tally_add(&self->tally, report) < 0)
			r = fail_for_memory(&self->error);
		if (is_sampling && (interrupt_was_caught() || !is_open ||
				    monotonic_ns() >= start_ns + self->duration_ns)) {
			is_sampling = false;
			self->duration_ns = MIN(monotonic_ns() - start_ns, self->duration_ns);
			self->frames = count_frames(self);
			shutdown(self->channel.fd, SHUT_WR);
		}
	}
	return r;
}

static void print_thread(const struct cpu_session *self, const json_t *thread)
{
	double percent = 100 / ns_to_ms(self->duration_ns),
	       waiting = api_number(thread, "waiting_ms");
	int width = MAX(output_width() - FIGURES_WIDTH, FIGURES_WIDTH);
	size_t shown = 0;

	printf("\nThread \"%s\" (%lld) ran for %.0f%% of the time",
	       format_text_at(thread, "name").text, api_integer(thread, "tid"),
	       MIN(percent * api_number(thread, "running_ms"), 100));
	printf(percent * waiting >= SHOWN_PERCENT_MIN ? ", and waited for %.0f%%\n" : "\n",
	       percent * waiting);
	printf("%6s %6s %6s %8s  %s\n", "%RUN", "%WAIT", "%TOTAL", "/FRAME", "FUNCTION");
	FOR_EACH_JSON(row, api_lookup(thread, "functions")) {
		double total_ms = api_number(row, "total_ms");

		if (percent * total_ms < SHOWN_PERCENT_MIN || shown++ >= FUNCTIONS_SHOWN)
			continue;
		printf("%6.1f %6.1f %6.1f %8s  %s\n", percent * api_number(row, "running_ms"),
		       percent * api_number(row, "waiting_ms"), MIN(percent * total_ms, 100),
		       format_brief_time(self->frames > 0 ? 1e6 * total_ms / self->frames : NAN)
			       .text,
		       format_fitted(api_text(row, "place", api_text(row, "function", "")), width)
			       .text);
	}
}

static void print_text(const struct cpu_session *self, const json_t *threads)
{
	double duration_ms = ns_to_ms(self->duration_ns);
	size_t hidden = 0;

	printf("%s (pid %d): stacks of %s", format_text(self->channel.name).text, self->channel.pid,
	       format_brief_time((double)self->duration_ns).text);
	if (self->frames > 0)
		printf(", %.0f frame%s of %s", self->frames, self->frames == 1 ? "" : "s",
		       format_brief_time((double)self->duration_ns / self->frames).text);
	putchar('\n');
	FOR_EACH_JSON(thread, threads) {
		double ms = api_number(thread, "running_ms") + api_number(thread, "waiting_ms");

		if (thread_index < THREADS_SHOWN && 100 * ms >= SHOWN_PERCENT_MIN * duration_ms)
			print_thread(self, thread);
		else
			hidden++;
	}
	if (hidden > 0)
		printf("\nand %zu more thread%s that ran less; --json has all\n", hidden,
		       hidden == 1 ? "" : "s");
}

static int write_profile(struct cpu_session *self)
{
	json_auto_t *threads = cpu_tally_threads(&self->tally), *summary = NULL;
	const char *excuse = self->tally.excuse;

	if (json_array_size(threads) == 0)
		return client_fail(
			&self->error, -ENODATA, "no stack of process %d could be sampled: %s",
			self->channel.pid,
			excuse ? excuse
			       : "it has ended, or its sampler is busy with other profiles");
	if (100 * self->tally.unsampled_ms >= SHOWN_PERCENT_MIN * ns_to_ms(self->duration_ns))
		log_message("%s of its threads' time has no stack%s%s",
			    format_span(self->tally.unsampled_ms).text, excuse ? ": " : "",
			    excuse ? excuse : "");
	if (dup2(fileno(self->output.stream), STDOUT_FILENO) < 0)
		return fail_with_errno(&self->error, "cannot write the output");
	/* clang-format off */
	summary = json_pack("{si si ss so so so sO}",
		"schema", 1,
		"pid", self->channel.pid,
		"name", self->channel.name,
		"duration_ms", value_number(ns_to_ms(self->duration_ns)),
		"frame_count", value_number(self->frames),
		"unsampled_ms", value_number(self->tally.unsampled_ms),
		"threads", threads);
	/* clang-format on */
	if (self->json)
		print_json(summary);
	else if (!self->folded)
		print_text(self, threads);
	else if (folded_stacks_write(&self->tally.folded, stdout) < 0)
		return fail_for_memory(&self->error);
	if (fflush(stdout) != 0 || ferror(stdout))
		return fail_with_errno(&self->error, "cannot write the output");
	return output_file_commit(&self->output, &self->error);
}

bool wants_cpu_profile(int argc, char **argv)
{
	for (int i = 1; i < count_own_arguments(argc, argv); i++)
		if (strcmp(argv[i], "--cpu") == 0 || strcmp(argv[i], "--folded") == 0)
			return true;
	return false;
}

int run_cpu_profile(int argc, char **argv, const char *usage)
{
	_cleanup_(cpu_session_done) struct cpu_session self = { "-", DEFAULT_DURATION_NS,
								.sampler = -1, .channel.fd = -1 };
	const char *frames = NULL, *functions = NULL;
	bool cpu = false, marked = false;
	const struct flag flags[] = {
		{ "cpu", .on = &cpu },
		{ "duration", 'd', .time_ns = &self.duration_ns, .min = 100 * NS_PER_MS,
		  .max = PROFILE_DURATION_MAX_S * NS_PER_S },
		{ "folded", .on = &self.folded },
		{ "json", .on = &self.json },
		{ "output", 'o', .text = &self.path },
		{ "force", .on = &self.force },
		{ "frames", 'n', .text = &frames },
		{ "function", 'f', .text = &functions },
		{ "marked", .on = &marked },
		{ 0 },
	};
	int own = count_own_arguments(argc, argv), r = parse_flags(own, argv, usage, flags);
	pid_t pid;

	if (r != FLAGS_TAKEN)
		return r;
	if (!cpu)
		return log_usage("--folded needs --cpu");
	if (frames || functions || marked)
		return log_usage("%s is for GL calls, and cannot go with --cpu",
				 frames   ? "--frames"
				 : marked ? "--marked"
					  : "--function");
	if (self.json && self.folded)
		return log_usage("--json and --folded are two different formats; give only one");
	if (own + 1 < argc || own - optind > 1)
		return log_usage(
			"profile --cpu takes one pid; start the program with 'gpactl run' first");
	if (!parse_pid("profile", optind < own ? argv[optind] : NULL, &pid))
		return EXIT_USAGE;
	if (self.force && strcmp(self.path, "-") == 0)
		log_message("--force has no effect without -o FILE");
	r = output_file_open(&self.output, self.path,
			     self.folded ? FILE_FOLDED_STACKS : FILE_CPU_PROFILE, self.force,
			     &self.error);
	r = r < 0 ? r : open_profile(&self, pid);
	if (r < 0)
		return conclude(r, &self.error);
	log_hint("sampling the stacks of %s; Ctrl-C shows those so far",
		 format_text(self.channel.name).text);
	r = collect(&self);
	return conclude(r < 0 ? r : write_profile(&self), &self.error);
}
