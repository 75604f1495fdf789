/*
 * gpad-stacks, which gpactl starts: samples the stacks of a run's late frames from outside. It is a
 * process of its own, so that nothing that happens to it or to gpactl can harm the program.
 */
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>

#include "common/util/fd-passing.h"
#include "stack-sampler/reports/worker.h"
#include "stack-sampler/sampling/stops.h"
#include "stack-sampler/survivors.h"
#include "stack-sampler/watching/watcher.h"

/* Memory that is freed stays ours up to this, so that a stop does not wait for page faults. */
#define KEPT_HEAP_BYTES (4 << 20)
#define SLICE_NS (300 * NS_PER_US)

struct sampler_state {
	struct stack_watcher watcher;
	struct sampler_start start;
	int signals;
	int starter; /* the socket to gpactl, or -1 once that has let go of us */
	int leader;  /* a pidfd of the process whose end is waited for, or -1 */
	bool is_ending;
};

static int open_signals(void)
{
	static const int numbers[] = { SIGCHLD, SIGTERM, SIGINT, SIGHUP };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		sigaddset(&set, numbers[i]);
	/* While it is ignored, the kernel does not send it for a stop. */
	signal(SIGCHLD, SIG_DFL);
	signal(SIGPIPE, SIG_IGN);
	sigprocmask(SIG_SETMASK, &set, NULL);
	return signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

static void read_signals(struct sampler_state *self)
{
	struct signalfd_siginfo info;

	while (read(self->signals, &info, sizeof(info)) > 0)
		self->is_ending |= info.ssi_signo != SIGCHLD;
	stops_serve();
}

/* If gpactl ends without a word, it was killed, and the user wants no more of it. */
static void read_starter(struct sampler_state *self)
{
	char word;

	self->is_ending |= read(self->starter, &word, 1) != 1;
	closep(&self->starter);
}

static void follow_survivor(struct sampler_state *self)
{
	closep(&self->leader);
	if (self->start.request.type == CONTROL_SAMPLE_RUN)
		self->leader = find_survivor(self->start.request.subject);
}

static bool has_work(const struct sampler_state *self)
{
	return !self->is_ending &&
	       (self->starter >= 0 || self->leader >= 0 || !LIST_EMPTY(&self->watcher.shims) ||
		!LIST_EMPTY(&self->watcher.profiles));
}

static void await_events(struct sampler_state *self, uint64_t until_ns)
{
	enum {
		SIGNALS,
		STARTER,
		LEADER,
		DAEMON,
		SOURCES
	};
	struct pollfd fds[SOURCES] = { { self->signals, POLLIN, 0 },
				       { self->starter, POLLIN, 0 },
				       { self->starter < 0 ? self->leader : -1, POLLIN, 0 },
				       { self->watcher.daemon, POLLIN, 0 } };
	uint64_t now_ns = monotonic_ns();
	struct timespec left = ns_to_timespec(SUB_OR_ZERO(until_ns, now_ns));

	if (ppoll(fds, SOURCES, until_ns == UINT64_MAX ? NULL : &left, NULL) <= 0)
		return;
	if (fds[SIGNALS].revents)
		read_signals(self);
	if (fds[STARTER].revents)
		read_starter(self);
	if (fds[LEADER].revents)
		follow_survivor(self);
	if (fds[DAEMON].revents)
		watcher_read_notices(&self->watcher);
}

static void raise_file_limit(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

/*
 * A sampler that has to wait for a CPU gets it when some thread blocks, and so sees too many waits.
 * From Linux 6.12 on, a thread with a short slice is run first.
 */
static void ask_for_short_slices(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime_ns, deadline_ns, period_ns;
	} attributes = { sizeof(attributes), SCHED_OTHER, .nice = getpriority(PRIO_PROCESS, 0),
			 .runtime_ns = SLICE_NS };

	if (sched_getscheduler(0) == SCHED_OTHER)
		syscall(SYS_sched_setattr, 0, &attributes, 0);
}

int main(void)
{
	struct sampler_state self = { .watcher.daemon = -1, .starter = STDIN_FILENO, .leader = -1 };
	pid_t pid = getpid();
	uint64_t next_ns;

	if (receive_with_fd(self.starter, &self.start, sizeof(self.start), &self.leader) !=
		    sizeof(self.start) ||
	    self.start.magic != STACKS_MAGIC) {
		fputs(STACK_SAMPLER_NAME
		      ": this program is started by gpactl of the same version\n",
		      stderr);
		return EXIT_FAILURE;
	}
	raise_file_limit();
	mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_BYTES);
	self.signals = open_signals();
	if (self.signals < 0 || worker_start() < 0)
		return EXIT_FAILURE;
	ask_for_short_slices();
	self.watcher.request = self.start.request;
	next_ns = watcher_advance(&self.watcher);
	send_with_fd(self.starter, &pid, sizeof(pid), -1);
	while (has_work(&self)) {
		await_events(&self, next_ns);
		next_ns = watcher_advance(&self.watcher);
	}
	watcher_read_notices(&self.watcher);
	watcher_done(&self.watcher);
	closep(&self.starter);
	closep(&self.leader);
	/* A thread that has been asked to stop may need its call repaired. */
	while (stops_are_pending())
		await_events(&self, UINT64_MAX);
	worker_stop();
	return EXIT_SUCCESS;
}
