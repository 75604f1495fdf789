/* 'gpactl record': polls the daemon, and saves a program's frames and metrics in a recording. */
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <string.h>

#include "cli/connect.h"
#include "cli/flags.h"
#include "cli/gpactl/attach.h"
#include "cli/gpactl/gpactl.h"
#include "cli/gpactl/launch.h"
#include "client/control/control.h"
#include "client/launch/child.h"
#include "client/launch/preload.h"
#include "client/launch/stack-sampler.h"
#include "client/notes.h"
#include "client/recording/machine.h"
#include "client/recording/recorder.h"
#include "client/recording/run-file.h"
#include "common/protocol/frame-counts.h"
#include "common/util/clock.h"
#include "common/util/log.h"
#include "common/util/text.h"

#define SPAN_MIN_NS (100 * NS_PER_MS)
#define SPAN_MAX_NS (NS_PER_S * 86400 * 7)
#define POLL_MIN_NS (50 * NS_PER_MS)
#define POLL_MAX_NS (250 * NS_PER_MS)
#define LAST_SAMPLE_TIMEOUT_NS (2 * NS_PER_S)
#define DAEMON_TIMEOUT_S 5
#define FALSE_START_MAX_US 2000000

static const char usage[] =
	"Usage: gpactl record -o FILE [OPTION...] [--] PROGRAM [ARGUMENT...]\n"
	"       gpactl record -o FILE [OPTION...] [--pid] PID\n"
	"       gpactl record -o FILE --last TIME [[--pid] PID]\n"
	"\n"
	"Save a program's frames, hitches and stalls, the GPU's jobs, and all metrics.\n"
	"A TIME is a number of seconds, or is written as 500ms, 60s, 5m or 1h.\n"
	"\n"
	"Options:\n"
	"  -o, --output FILE    where to save it\n"
	"      --force          replace that file even if it is no recording\n"
	"  -p, --pid PID        a running process and those that it starts, until they\n"
	"                       end or this is interrupted\n"
	"      --last TIME      what the daemon already holds; without --pid, of every\n"
	"                       process that is drawing\n"
	"  -d, --duration TIME  stop recording after this long\n"
	"      --time-calls     time every GL call, so that a hitch can name any\n"
	"      --no-stacks      do not sample the stacks of late frames\n"
	"  -q, --quiet          show no progress and no summary\n"
	"  -h, --help           show this help\n";

struct record_options {
	const char *path;
	pid_t pid;
	uint64_t last_ns, duration_ns; /* 0 if not given */
	bool quiet, time_calls, no_stacks, force;
};

struct session {
	const struct record_options *options;
	struct daemon_address daemon;
	struct recording recording;
	struct recorder recorder;
	json_t *about;
	struct client_error error;
	uint64_t start_ns;
	struct client_error failure; /* how the program failed, if program_has_failed */
	bool has_begun, program_has_failed;
	bool shows_progress, daemon_is_down, daemon_was_down;
};

static void session_done(struct session *self)
{
	recorder_done(&self->recorder);
	recording_close(&self->recording);
	json_decref(self->about);
}

static int prepare(struct session *self)
{
	const struct record_options *options = self->options;
	int r = recording_open(&self->recording, options->path, options->force, &self->error);

	if (r >= 0)
		r = connect_daemon(&self->daemon, &self->error);
	self->start_ns = monotonic_ns();
	self->recorder = (struct recorder){
		.endpoint = { .socket = self->daemon.socket, .timeout_s = DAEMON_TIMEOUT_S },
		.recording = &self->recording,
		.pid = self->options->pid,
		.since_us = SUB_OR_ZERO(self->start_ns, self->options->last_ns) / NS_PER_US,
	};
	return r < 0 ? r : recorder_prepare(&self->recorder, &self->about, &self->error);
}

static void begin(struct session *self)
{
	if (self->recorder.pid)
		json_object_set_new(self->about, "pid", json_integer(self->recorder.pid));
	recording_begin(&self->recording, self->about);
	self->has_begun = true;
}

/* A short run in which nothing used a GPU is not worth saving beside the old file. */
static bool is_false_start(const struct session *self)
{
	const struct recorder *recorder = &self->recorder;
	uint64_t end_us = recorder->until_us ? recorder->until_us : monotonic_ns() / NS_PER_US;

	if (recorder->run && self->recording.content >= RECORDING_HAS_PROCESS)
		return false;
	return end_us - recorder->since_us < FALSE_START_MAX_US;
}

/* The old file has to stay, but the user may be unable to repeat this run. */
static void save_beside(struct session *self)
{
	char path[PATH_MAX];

	if (is_false_start(self) || recording_flush(&self->recording, &self->error) < 0)
		return;
	if (output_file_save_beside(&self->recording.output, path, &self->error) < 0)
		log_message("this run is not saved: %s", self->error.message);
	else
		log_message("this run is saved as %s", path);
}

static void handle_failure(struct session *self, int r)
{
	const struct output_file *output = &self->recording.output;
	const char *outcome = "";

	if (self->has_begun && r != -ENODATA)
		outcome = !output->is_pending ? "; what came before can be read"
			  : output->old_bytes ? "; the old file is left as it was"
					      : "; nothing is saved";
	log_message("%s%s", self->error.message, outcome);
	if (self->has_begun && output->is_pending && output->old_bytes > 0)
		save_beside(self);
}

static void clear_progress(struct session *self)
{
	if (self->shows_progress)
		fputs("\033[K", stderr);
	self->shows_progress = false;
}

/* The cursor goes back to the start, so that the program's own output replaces the line. */
static void show_progress(struct session *self)
{
	if (self->options->quiet || tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;
	fprintf(stderr, "recording: %" PRIu64 " s, %" PRIu64 " frames, %" PRIu64 " hitches\033[K\r",
		(monotonic_ns() - self->start_ns) / NS_PER_S, self->recorder.frames,
		self->recorder.hitches);
	self->shows_progress = true;
}

/* The daemon may restart, so only a failure to write the file is an error. */
static int poll_daemon(struct session *self, bool is_last)
{
	bool is_down = recorder_poll(&self->recorder, is_last, &self->error) < 0;

	if (is_down && !self->daemon_is_down) {
		clear_progress(self);
		log_message("%s%s", self->error.message, is_last ? "" : "; trying again");
	}
	self->daemon_is_down = is_down;
	self->daemon_was_down |= is_down;
	/* --last is quick, so it replaces the old file only when it is complete. */
	return (self->options->last_ns ? recording_flush : recording_publish)(&self->recording,
									      &self->error);
}

static uint64_t deadline_of(const struct session *self)
{
	return self->options->duration_ns ? self->start_ns + self->options->duration_ns
					  : UINT64_MAX;
}

static uint64_t next_poll_ns(const struct session *self)
{
	uint64_t gap_ns = MIN(self->recorder.interval_ms * NS_PER_MS / 2, POLL_MAX_NS);

	return MIN(monotonic_ns() + MAX(gap_ns, POLL_MIN_NS), deadline_of(self));
}

static json_t *end_line_of(const struct session *self)
{
	json_t *notes = json_array();

	if (self->daemon_was_down)
		notes_add(notes, "the daemon was away for part of the run, whose samples and "
				 "stalls are missing");
	if (self->recorder.missed_events)
		notes_add(notes, "the daemon dropped some stalls, hitches or regions before they "
				 "were recorded");
	if (self->recorder.missed_gpu_events)
		notes_add(notes,
			  "the daemon dropped up to %" PRIu64
			  " GPU jobs, vblanks or flips before they were recorded",
			  self->recorder.missed_gpu_events);
	if (self->recorder.lacks_room)
		notes_add(notes, "only the first %d processes were recorded",
			  RECORDED_PROCESSES_MAX);
	if (self->recording.refused_values)
		notes_add(notes, "only the first %d metrics were recorded", RUN_METRICS_MAX);
	return json_pack("{sI so}", "end_monotonic_us", (json_int_t)(monotonic_ns() / NS_PER_US),
			 "notes", notes);
}

static int end(struct session *self)
{
	const struct recorder *recorder = &self->recorder;
	json_auto_t *ending = end_line_of(self);
	int r;

	/* Its last frames are missing, so the file must not claim to be whole. */
	if (self->daemon_is_down)
		return client_fail(&self->error, -EIO,
				   "the recording for %s ends where the daemon went away",
				   self->options->path);
	r = recording_end(&self->recording, ending, self->program_has_failed, &self->error);
	if (r >= 0 && recorder->frames == 0)
		log_message("%s has no frames: %s", self->options->path,
			    self->program_has_failed
				    ? self->failure.message
				    : "gpactl(1) says which programs gpad cannot see");
	else if (r >= 0 && !self->options->quiet)
		log_message("recorded %" PRIu64 " frame%s and %" PRIu64
			    " hitch%s; 'gpactl report %s' sums them up",
			    recorder->frames, recorder->frames == 1 ? "" : "s", recorder->hitches,
			    recorder->hitches == 1 ? "" : "es", self->options->path);
	return r;
}

/* The daemon's next sample completes the last hitches, and describes a program that was brief. */
static int finish(struct session *self)
{
	uint64_t deadline_ns = monotonic_ns() + LAST_SAMPLE_TIMEOUT_NS;
	struct timespec gap = ns_to_timespec(POLL_MIN_NS);
	int r;

	self->recorder.until_us = monotonic_ns() / NS_PER_US;
	clear_progress(self);
	if (self->recorder.run)
		await_stacks(self->recorder.run);
	while ((r = poll_daemon(self, false)) >= 0 && self->recorder.awaits_sample &&
	       !self->daemon_is_down && monotonic_ns() < deadline_ns)
		nanosleep(&gap, NULL);
	if (r >= 0 && !self->daemon_is_down)
		r = poll_daemon(self, true);
	return r < 0 ? r : end(self);
}

static int record_command(const struct record_options *options, char *const *argv)
{
	_cleanup_(session_done) struct session self = { .options = options };
	_cleanup_(stack_sampler_release) int sampler = -1;
	struct child child = { 0 };
	int r;

	if (prepare(&self) < 0 || preload_shim(options->time_calls, &self.error) < 0)
		return fail_on_own(&self.error);
	self.recorder.run = preload_new_run();
	if (!options->no_stacks)
		sampler = start_stack_sampler(self.recorder.run);
	r = child_start(&child, argv);
	if (r < 0)
		return fail_to_run(argv[0], r);
	self.recorder.pid = child.pid;
	begin(&self);
	r = recording_publish(&self.recording, &self.error);
	while (r >= 0 && (r = poll_daemon(&self, false)) >= 0 &&
	       monotonic_ns() < deadline_of(&self)) {
		show_progress(&self);
		if (child_wait_until(&child, next_poll_ns(&self)))
			break;
	}
	self.program_has_failed =
		child_explain_failure(&child, argv[0], "gpad saw a frame", &self.failure) < 0;
	if (r >= 0)
		r = finish(&self);
	clear_progress(&self);
	/* The program matters more than its recording. */
	if (r < 0)
		handle_failure(&self, r);
	recording_close(&self.recording);
	await_child_end(&child, argv[0]);
	return end_as_child(&child, r);
}

/* True if a signal to stop came first. */
static bool is_interrupted_before(uint64_t time_ns)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
	uint64_t now_ns = monotonic_ns();
	struct timespec left = ns_to_timespec(SUB_OR_ZERO(time_ns, now_ns));
	struct sigaction inherited;
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (signals[i] != SIGHUP ||
		    (sigaction(SIGHUP, NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN))
			sigaddset(&set, signals[i]);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return sigtimedwait(&set, NULL, &left) > 0;
}

static int follow_process(struct session *self)
{
	_cleanup_(channel_close) struct channel channel = { .fd = -1 };
	_cleanup_close_ int sampler = -1;
	pid_t pid = self->options->pid;
	int r;

	if (!process_is_running(pid))
		return client_fail(
			&self->error, -ESRCH,
			"there is no process %d; if it has just ended, --last can save it", pid);
	r = prepare(self);
	if (r >= 0 && self->options->time_calls)
		r = channel_open(self->daemon.socket, pid, &channel, &self->error);
	if (r >= 0 && self->options->time_calls)
		r = ask_measures(&channel, MEASURE_CALLS, &(struct client_reply){ 0 },
				 &self->error);
	if (r >= 0)
		r = recorder_find_targets(&self->recorder, false, &self->error);
	if (r < 0)
		return r;
	if (!self->options->no_stacks)
		sampler = stack_sampler_for_pid(pid, false, &self->error);
	if (r == 0 && !self->options->quiet)
		log_message("process %d has not used a GPU or drawn a frame yet; waiting for it",
			    pid);
	if (is_interrupted_before(0))
		return client_fail(&self->error, -EINTR, "interrupted before it began");
	begin(self);
	while ((r = poll_daemon(self, false)) >= 0 && monotonic_ns() < deadline_of(self) &&
	       (process_is_running(pid) || recorder_has_running_target(&self->recorder))) {
		show_progress(self);
		if (is_interrupted_before(next_poll_ns(self)))
			break;
	}
	/* It may have come and gone between two samples. */
	if (r >= 0 && self->recorder.target_count == 0)
		recorder_find_targets(&self->recorder, true, &self->error);
	return r < 0 ? r : finish(self);
}

static int save_past(struct session *self)
{
	int r = prepare(self);

	if (r >= 0)
		r = recorder_find_targets(&self->recorder, true, &self->error);
	if (r == 0 && self->options->pid)
		return client_fail(
			&self->error, -ESRCH,
			"the daemon holds nothing of process %d: it saw it use no GPU, or "
			"has forgotten it since it exited",
			self->options->pid);
	if (r == 0)
		return client_fail(&self->error, -ESRCH,
				   "no process is drawing; name one that has ended with --pid");
	if (r < 0)
		return r;
	begin(self);
	r = recorder_add_past_samples(&self->recorder, &self->error);
	if (r >= 0)
		r = finish(self);
	if (r >= 0 && !self->options->quiet && self->recorder.frames_begin_us > 0)
		log_message("the daemon held only the last %.1f s of frames",
			    ns_to_s(self->start_ns) - self->recorder.frames_begin_us / 1e6);
	return r;
}

static int record_existing(const struct record_options *options)
{
	_cleanup_(session_done) struct session self = { .options = options };
	int r;

	/* Treat a limit on the file's size like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
	r = options->last_ns ? save_past(&self) : follow_process(&self);
	clear_progress(&self);
	if (r < 0)
		handle_failure(&self, r);
	return r < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* A number is a pid, unless a program in $PATH has that name, as the game 2048 does. */
static bool names_pid(const char *word)
{
	const char *folders = getenv("PATH");
	char path[PATH_MAX];

	if (!word || !text_matches(word, "+([0-9])"))
		return false;
	while (folders && *folders) {
		size_t length = strcspn(folders, ":");

		snprintf(path, sizeof(path), "%.*s/%s", (int)length, folders, word);
		if (access(path, X_OK) == 0)
			return false;
		folders += length + (folders[length] == ':');
	}
	return true;
}

static int start(const struct record_options *self, char *const *command)
{
	if (!self->path)
		return log_usage(
			"record needs a file, as in: gpactl record -o run.gpad -- glxgears");
	if (strcmp(self->path, "-") == 0)
		return log_usage("record cannot share standard output with a program: name a file");
	if (*command && (self->pid || self->last_ns))
		return log_usage("%s cannot go with a program to run",
				 self->pid ? "--pid" : "--last");
	if (self->last_ns && (self->duration_ns || self->time_calls))
		return log_usage("--last saves the past, so %s cannot go with it",
				 self->time_calls ? "--time-calls" : "--duration");
	if (!*command && !self->pid && !self->last_ns)
		return log_usage("record needs a program to run, --pid or --last");
	return *command ? record_command(self, command) : record_existing(self);
}

int command_record(int argc, char **argv)
{
	struct record_options self = { 0 };
	uint32_t pid = 0;
	const struct flag flags[] = {
		{ "output", 'o', .text = &self.path },
		{ "force", .on = &self.force },
		{ "pid", 'p', .number = &pid, .min = 1, .max = INT32_MAX },
		{ "last", .time_ns = &self.last_ns, .min = SPAN_MIN_NS, .max = SPAN_MAX_NS },
		{ "duration", 'd', .time_ns = &self.duration_ns, .min = SPAN_MIN_NS,
		  .max = SPAN_MAX_NS },
		{ "time-calls", .on = &self.time_calls },
		{ "no-stacks", .on = &self.no_stacks },
		{ "quiet", 'q', .on = &self.quiet },
		{ 0 },
	};
	int status = parse_leading_flags(argc, argv, usage, flags);

	if (status == FLAGS_TAKEN && !pid && strcmp(argv[optind - 1], "--") != 0 &&
	    names_pid(argv[optind])) {
		if (!parse_pid("record", argv[optind], &self.pid))
			return EXIT_USAGE;
		/* Options may follow it. */
		argc -= optind;
		argv += optind;
		status = parse_leading_flags(argc, argv, usage, flags);
	}
	if (status == FLAGS_TAKEN && pid && self.pid && (pid_t)pid != self.pid)
		return log_usage("record takes one pid, but was given %d and --pid %u", self.pid,
				 pid);
	self.pid = pid ? (pid_t)pid : self.pid;
	return status != FLAGS_TAKEN ? status : start(&self, argv + optind);
}
