/* Opens the control channel to a running program, and waits for its answers. */
#include "cli/gpactl/attach.h"

#include "cli/connect.h"
#include "cli/print/output.h"
#include "client/recording/machine.h"
#include "common/util/log.h"
#include "common/util/parse.h"
#include "common/util/text.h"

#define HINT_DELAY_NS NS_PER_S
#define RETRY_NS (50 * NS_PER_MS)

bool parse_pid(const char *command, const char *text, pid_t *ret)
{
	uint64_t pid = 0;

	if (!text)
		log_usage("%s needs the pid of a program under 'gpactl run'", command);
	else if (text_matches(text, "[[:alpha:]]*([[:alnum:]_.-])"))
		log_usage("PID must be a number, not '%s': try $(pidof -s %s)", text, text);
	else if (parse_uint(text, 1, INT32_MAX, &pid) < 0)
		log_usage("PID must be a whole number from 1 to %d, not '%s'", INT32_MAX, text);
	*ret = (pid_t)pid;
	return pid > 0;
}

int take_method(void *target, const char *value, struct client_error *error)
{
	uint32_t *flags = target;

	if (!text_matches(value, "@(finish|timestamps)"))
		return client_fail(error, -EINVAL, "--method takes finish or timestamps, not '%s'",
				   value);
	*flags &= ~(uint32_t)(TOOL_BY_FINISH | TOOL_BY_STAMPS);
	*flags |= *value == 'f' ? TOOL_BY_FINISH : TOOL_BY_STAMPS;
	return 0;
}

/* After 'gpactl run ... &', the next command can come before the first frame, so it retries. */
int attach_with(open_channel_fn *open_channel, pid_t pid, struct daemon_address *daemon,
		struct channel *ret, struct client_error *error)
{
	uint64_t start_ns = monotonic_ns();
	struct timespec gap = ns_to_timespec(RETRY_NS);
	bool has_hinted = false;
	int r = connect_daemon(daemon, error);

	if (r < 0)
		return r;
	while ((r = open_channel(daemon->socket, pid, ret, error)) == -ESRCH &&
	       process_is_named(pid, "gpactl") && monotonic_ns() < start_ns + SHIM_TIMEOUT_NS) {
		if (!has_hinted && monotonic_ns() > start_ns + HINT_DELAY_NS) {
			log_message("waiting for the program of process %d to draw a frame", pid);
			has_hinted = true;
		}
		nanosleep(&gap, NULL);
	}
	return r;
}

int attach(pid_t pid, const char *feature, struct daemon_address *ret_daemon, struct channel *ret,
	   struct client_error *error)
{
	struct daemon_address own;
	int r = attach_with(channel_open, pid, ret_daemon ? ret_daemon : &own, ret, error);

	if (r == -EOPNOTSUPP)
		return client_fail(error, r, "process %d uses Vulkan; %s need OpenGL", pid,
				   feature);
	return r;
}

/* If the answer to a request takes a while, the user is told why. */
static void await_frame(const struct channel *channel)
{
	if (channel_lasts_until(channel, monotonic_ns() + HINT_DELAY_NS))
		log_message("waiting for %s to draw a frame", channel->name);
}

int await_tools(const struct channel *channel, const struct tool_request *request,
		struct tool_reply *ret, struct client_error *error)
{
	await_frame(channel);
	return tools_await(channel, request, monotonic_ns() + SHIM_TIMEOUT_NS,
			   ret ? ret : &(struct tool_reply){ 0 }, error);
}

int attach_tools(pid_t pid, const char *feature, const struct tool_request *request, int memory,
		 struct channel *ret, struct tool_reply *ret_reply, struct client_error *error)
{
	int r = attach(pid, feature, NULL, ret, error);

	r = r < 0 ? r : channel_send(ret, request, sizeof(*request), memory, error);
	return r < 0 ? r : await_tools(ret, request, ret_reply, error);
}

int ask_measures(const struct channel *channel, uint32_t measures, struct client_reply *ret,
		 struct client_error *error)
{
	int r = channel_ask_measures(channel, measures, error);

	if (r < 0)
		return r;
	await_frame(channel);
	return channel_await_answer(channel, monotonic_ns() + SHIM_TIMEOUT_NS, ret, error);
}

int detach(struct channel *channel, int r, const struct client_error *error)
{
	channel_close(channel);
	return conclude(r, error);
}
