/* Runs a profile or trace session in a running or a new program, and writes its output. */
#include "cli/gpactl/session-command.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "cli/flags.h"
#include "cli/gpactl/attach.h"
#include "cli/gpactl/interrupt.h"
#include "cli/gpactl/launch.h"
#include "cli/print/output.h"
#include "client/files/output-file.h"
#include "client/launch/child.h"
#include "common/util/fd-passing.h"
#include "common/util/json-number.h"
#include "common/util/log.h"

#define FRAMES_MAX 1000000
#define POLL_NS (50 * NS_PER_MS)
#define LAST_FRAME_NS NS_PER_S
#define QUIET_NS (3 * NS_PER_S)

struct session_runner {
	const struct session_command *command;
	struct tool_request request;
	const char *path;
	bool json, force;
	struct output_file output;
	int memory; /* shared with the program, and mapped as `log` until gpactl ends */
	const struct log_head *log;
	struct channel channel;
	struct client_error error;
};

static void session_runner_done(struct session_runner *self)
{
	channel_close(&self->channel);
	closep(&self->memory);
	output_file_close(&self->output);
}

static int map_log(struct session_runner *self)
{
	size_t size = self->request.type == CLIENT_TRACE ? sizeof(struct trace_log)
							 : sizeof(struct profile_log);

	self->memory = sealed_file_new("gpad-calls-log", size);
	if (self->memory >= 0)
		self->log = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, self->memory, 0);
	if (self->memory < 0 || self->log == MAP_FAILED)
		return fail_with_errno(&self->error, "cannot allocate shared memory for the calls");
	return 0;
}

/* Whether the log holds neither a frame nor a call. */
static bool is_empty(const struct session_runner *self)
{
	const struct profile_log *log = (const void *)self->log;

	for (size_t i = 0; self->request.type == CLIENT_PROFILE && i < PROFILE_FUNCTIONS_MAX; i++)
		if (log->entries[i].own.calls > 0 || log->entries[i].others.calls > 0)
			return false;
	return self->log->frames == 0 && self->log->bytes == 0;
}

static void print_results(const struct session_runner *self)
{
	const struct channel *channel = &self->channel;
	double frames = (double)self->log->frames, time_ns = (double)self->log->time_ns;
	/* clang-format off */
	json_auto_t *summary = json_pack("{si si ss so so so so}",
		"schema", 1,
		"pid", channel->pid,
		"name", channel->name,
		"first_frame", value_number(frames > 0 ? (double)self->log->first_frame : NAN),
		"frame_count", value_number(frames),
		"duration_ms", value_number(time_ns / NS_PER_MS),
		"frame_time_ms", value_number(time_ns / NS_PER_MS / frames));
	/* clang-format on */

	if (!self->json) {
		printf("%s (pid %d): %.0f frame%s in %s", format_text(channel->name).text,
		       channel->pid, frames, frames == 1 ? "" : "s",
		       format_brief_time(time_ns).text);
		printf(frames > 1 ? ", %s each\n" : "\n", format_brief_time(time_ns / frames).text);
	}
	self->command->print(self->log, channel->pid, self->json ? summary : NULL);
}

static int write_output(struct session_runner *self)
{
	int r = is_empty(self)
			? output_file_require_empty(&self->output, "there was no frame and no call",
						    &self->error)
			: 0;

	if (self->request.flags & TOOL_MARKED && self->log->time_ns == 0)
		log_message("%s has not called gpa_%s_start()", self->channel.name,
			    self->command->name);
	if (r < 0)
		return r;
	if (dup2(fileno(self->output.stream), STDOUT_FILENO) < 0)
		return fail_with_errno(&self->error, "cannot write the output");
	print_results(self);
	if (fflush(stdout) != 0 || ferror(stdout))
		return fail_with_errno(&self->error, "cannot write the output");
	return output_file_commit(&self->output, &self->error);
}

/* On an interrupt or a timeout, the shim is asked to end the session with the current frame. */
static void await_end(struct session_runner *self)
{
	const struct tool_request *request = &self->request;
	bool is_marked = request->flags & TOOL_MARKED, has_hinted = false;
	uint64_t start_ns = monotonic_ns(), frames = 0, frame_ns = start_ns;

	interrupt_catch();
	while (channel_lasts_until(&self->channel, monotonic_ns() + POLL_NS)) {
		uint64_t now_ns = monotonic_ns();

		if (interrupt_was_caught() ||
		    (request->duration_ns && !is_marked &&
		     now_ns > start_ns + request->duration_ns + LAST_FRAME_NS)) {
			shutdown(self->channel.fd, SHUT_WR);
			channel_lasts_until(&self->channel, now_ns + LAST_FRAME_NS);
			break;
		}
		frame_ns = frames == self->log->frames ? frame_ns : now_ns;
		frames = self->log->frames;
		if (!has_hinted && now_ns > frame_ns + QUIET_NS) {
			log_message("waiting for %s to %s; Ctrl-C shows the calls so far",
				    self->channel.name,
				    is_marked ? "start and stop it" : "draw more frames");
			has_hinted = true;
		}
	}
	signal(SIGINT, SIG_DFL);
	signal(SIGTERM, SIG_DFL);
}

static int run_in_process(struct session_runner *self, pid_t pid)
{
	struct tool_request *request = &self->request;
	struct tool_reply reply;
	int r;

	if (!request->count && !request->duration_ns && request->flags & TOOL_MARKED) {
		request->flags |= TOOL_ONE_RANGE;
	} else if (!request->count && !request->duration_ns) {
		request->count = self->command->request.count;
		request->duration_ns = self->command->request.duration_ns;
	}
	r = attach_tools(pid, request->type == CLIENT_TRACE ? "traces" : "profiles", request,
			 self->memory, &self->channel, NULL, &self->error);
	if (r < 0)
		return conclude(r, &self->error);
	if (request->duration_ns > NS_PER_S || request->count > 1)
		log_hint("recording the calls of %s; Ctrl-C shows those so far",
			 self->channel.name);
	await_end(self);
	if (tools_await(&self->channel, request, 0, &reply, &self->error) == -ESRCH)
		log_message("%s has ended; these are its calls until then", self->channel.name);
	channel_close(&self->channel);
	return conclude(write_output(self), &self->error);
}

static int run_in_child(struct session_runner *self, char *const *argv)
{
	struct child child = { 0 };
	int r;

	if (prepare_child_tools(argv[0], &self->channel, &self->error) < 0 ||
	    channel_send(&self->channel, &self->request, sizeof(self->request), self->memory,
			 &self->error) < 0)
		return fail_on_own(&self->error);
	r = child_start(&child, argv);
	if (r < 0)
		return fail_to_run(argv[0], r);
	self->channel.pid = child.pid;
	/* A refusal is shown at once, and the program runs on. */
	r = await_child_tools(&self->channel, &self->request, &child, &self->error);
	if (r < 0)
		fail_on_own(&self->error);
	await_child_end(&child, argv[0]);
	if (r < 0)
		return EXIT_OWN_FAILURE;
	/* Signals were blocked to forward them, but a long listing must be interruptible. */
	sigprocmask(SIG_SETMASK, &(sigset_t){ 0 }, NULL);
	return write_output(self) < 0 ? fail_on_own(&self->error) : child_imitate_end(child.status);
}

int session_command_run(const struct session_command *command, int argc, char **argv)
{
	_cleanup_(session_runner_done) struct session_runner self = {
		command,
		{ .type = command->request.type },
		.path = "-",
		.memory = -1,
		.channel.fd = -1
	};
	struct tool_request *request = &self.request;
	const struct flag flags[] = {
		{ "frames", 'n', .number = &request->count, .min = 1, .max = FRAMES_MAX },
		{ "duration", 'd', .time_ns = &request->duration_ns, .min = NS_PER_MS,
		  .max = 86400 * NS_PER_S },
		{ "function", 'f', .take = tools_add_patterns, .target = request },
		{ "marked", .bits = &request->flags, .bit = TOOL_MARKED },
		{ "output", 'o', .text = &self.path },
		{ "force", .on = &self.force },
		{ "json", .on = &self.json },
		{ request->type == CLIENT_TRACE ? "backtrace" : NULL, .bits = &request->flags,
		  .bit = TOOL_BACKTRACES },
		{ 0 },
	};
	int own = count_own_arguments(argc, argv),
	    status = parse_flags(own, argv, command->usage, flags);
	pid_t pid;

	if (status != FLAGS_TAKEN)
		return status;
	if (!parse_pid_or_program(command->name, argc, argv, &pid))
		return EXIT_USAGE;
	if (self.force && strcmp(self.path, "-") == 0)
		log_message("--force has no effect without -o FILE");
	/* The file is opened now, so that a refusal comes before the program is touched. */
	if (output_file_open(&self.output, self.path, FILE_PROFILE_OR_TRACE, self.force,
			     &self.error) < 0 ||
	    map_log(&self) < 0)
		return pid ? conclude(-EIO, &self.error) : fail_on_own(&self.error);
	return pid ? run_in_process(&self, pid) : run_in_child(&self, argv + own + 1);
}
