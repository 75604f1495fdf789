#include "cli/attach.h"

#include "cli/connect.h"
#include "cli/report-text.h"
#include "common/log.h"
#include "common/text.h"

#define PATIENCE_NS NS_PER_S

bool parse_pid(const char *command, const char *text, pid_t *ret)
{
	uint64_t pid = 0;

	if (!text)
		log_usage("%s needs the pid of a program under 'gpactl run'", command);
	else if (parse_uint(text, 1, INT32_MAX, &pid) < 0)
		log_usage("PID must be a whole number from 1 to %d, not '%s'", INT32_MAX, text);
	*ret = (pid_t)pid;
	return pid > 0;
}

bool parse_method(const char *text, uint32_t *flags)
{
	if (!text_matches(text, "@(finish|timestamps)")) {
		log_usage("--method takes finish or timestamps, not '%s'", text);
		return false;
	}
	*flags &= ~(uint32_t)(TOOL_BY_FINISH | TOOL_BY_STAMPS);
	*flags |= *text == 'f' ? TOOL_BY_FINISH : TOOL_BY_STAMPS;
	return true;
}

int attach(pid_t pid, struct daemon_address *ret_daemon, struct channel *ret,
	   struct client_error *error)
{
	int r = connect_daemon(ret_daemon, error);

	return r < 0 ? r : channel_open(ret_daemon->socket, pid, ret, error);
}

void await_frame(const struct channel *channel)
{
	if (channel_lasts_until(channel, monotonic_ns() + PATIENCE_NS))
		log_message("waiting for %s to draw a frame", channel->name);
}

int await_tools(const struct channel *channel, const struct tool_request *request,
		struct tool_reply *ret, struct client_error *error)
{
	await_frame(channel);
	return tools_await(channel, request, monotonic_ns() + SHIM_TIMEOUT_NS, ret, error);
}

int ask_tools(const struct channel *channel, const struct tool_request *request, int memory,
	      struct tool_reply *ret, struct client_error *error)
{
	int r = channel_send(channel, request, sizeof(*request), memory, error);

	return r < 0 ? r : await_tools(channel, request, ret, error);
}

int detach(struct channel *channel, int r, const struct client_error *error)
{
	channel_close(channel);
	if (r < 0)
		log_message("%s", error->message);
	return r >= 0 && output_is_whole() ? EXIT_SUCCESS : EXIT_FAILURE;
}
