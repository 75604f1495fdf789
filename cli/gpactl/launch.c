/* Starts a program for a command, and reports how it ended. */
#include "cli/gpactl/launch.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "cli/connect.h"
#include "cli/gpactl/attach.h"
#include "cli/print/output.h"
#include "client/launch/preload.h"
#include "client/launch/stack-sampler.h"
#include "common/protocol/stacks.h"
#include "common/util/log.h"

#define POLL_NS (50 * NS_PER_MS)
#define STACKS_POLL_NS (10 * NS_PER_MS)

int count_own_arguments(int argc, char **argv)
{
	int own = 1;

	while (own < argc && strcmp(argv[own], "--") != 0)
		own++;
	return own;
}

bool parse_pid_or_program(const char *command, int argc, char **argv, pid_t *ret)
{
	int own = count_own_arguments(argc, argv);
	bool has_program = own + 1 < argc;

	*ret = 0;
	if (own - optind > (has_program ? 0 : 1)) {
		log_usage("%s takes one pid, or else '--' and a program", command);
		return false;
	}
	return has_program || parse_pid(command, optind < own ? argv[optind] : NULL, ret);
}

int prepare_child_tools(const char *program, struct channel *ret, struct client_error *error)
{
	int r;

	/* Only its frames go to the daemon, so the tools work without one. */
	connect_daemon(&(struct daemon_address){ 0 }, error);
	r = preload_shim(false, error);
	return r < 0 ? r : tools_open_for_child(program, ret, error);
}

int start_stack_sampler(uint64_t run)
{
	struct client_error error;
	int r = stack_sampler_for_run(run, &error);

	if (r < 0 && r != -EOPNOTSUPP)
		log_message("%s, so hitches will have no stacks", error.message);
	return MAX(r, -1);
}

/* Signals are blocked, and stay pending for a program that still runs. */
static bool is_told_to_end(void)
{
	sigset_t pending;

	return sigpending(&pending) == 0 &&
	       (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM));
}

void await_stacks(uint64_t run)
{
	struct timespec gap = ns_to_timespec(STACKS_POLL_NS);
	uint64_t start_ns = monotonic_ns();
	struct client_error error;
	struct control_reply reply;
	bool has_hinted = false;

	while (control_list_run(run, &reply, &error) == 0 && reply.awaited_stacks > 0 &&
	       !is_told_to_end() && monotonic_ns() < start_ns + STACKS_TIMEOUT_NS) {
		if (!has_hinted && monotonic_ns() > start_ns + NS_PER_S) {
			log_hint("reading the program's symbols; Ctrl-C does without them");
			has_hinted = true;
		}
		nanosleep(&gap, NULL);
	}
}

int await_child_tools(const struct channel *channel, const struct tool_request *request,
		      struct child *child, struct client_error *error)
{
	struct tool_reply reply;
	bool has_ended;
	int r;

	do {
		has_ended = child_wait_until(child, 0);
		r = tools_await(channel, request, monotonic_ns() + POLL_NS, &reply, error);
	} while (!has_ended && r == -ETIMEDOUT);
	if (r != -ETIMEDOUT && r != -ESRCH)
		return r;
	/* A process closes its descriptors a moment before its exit status can be read. */
	child_wait_until(child, monotonic_ns() + NS_PER_S);
	if (child_explain_failure(child, channel->name, "it made a GL context current", error) < 0)
		return r;
	return client_fail(error, r,
			   "%s made no GL context current under the shim, or a launcher closed its "
			   "descriptors: try it by its pid",
			   channel->name);
}

int end_as_child(const struct child *child, int saved)
{
	/* If the program failed before there was anything to save, its own status says more. */
	if (saved >= 0 || (saved == -ENODATA && child->status != 0))
		return child_imitate_end(child->status);
	return EXIT_OWN_FAILURE;
}

void await_child_end(struct child *child, const char *program)
{
	child_wait_until(child, UINT64_MAX);
	/* A launcher script reports its own child's signal as 128 more. */
	if (WIFSIGNALED(child->status) ? WTERMSIG(child->status) == SIGSYS
				       : WEXITSTATUS(child->status) == 128 + SIGSYS)
		log_message(
			"%s %s SIGSYS, which a seccomp filter sends for a forbidden system call; "
			"the shim may be why, so try it without gpactl",
			program, WIFSIGNALED(child->status) ? "died of" : "reports a death by");
}

int fail_to_run(const char *program, int r)
{
	log_errno(r, "cannot run %s", program);
	return r == -ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int fail_on_own(const struct client_error *error)
{
	log_message("%s", error->message);
	return EXIT_OWN_FAILURE;
}
