/* What the commands that act on a running program have in common. */
#pragma once

#include "client/control/tools.h"
#include "client/daemon/daemon.h"

/* Returns false after printing what is wrong. `text` is NULL if the argument is missing. */
bool parse_pid(const char *command, const char *text, pid_t *ret);

/* The handler of --method, whose target is a uint32_t of enum tool_flag. */
int take_method(void *target, const char *value, struct client_error *error);

typedef int open_channel_fn(const char *socket, pid_t pid, struct channel *ret,
			    struct client_error *error);

/* Finds the daemon, and opens a channel once the program has drawn. */
int attach_with(open_channel_fn *open_channel, pid_t pid, struct daemon_address *daemon,
		struct channel *ret, struct client_error *error);

/* `feature` is a plural such as "breakpoints", for the message that refuses a Vulkan program. */
int attach(pid_t pid, const char *feature, struct daemon_address *ret_daemon, struct channel *ret,
	   struct client_error *error);

/* Waits for the tools library's first answer to a request that has been sent. */
int await_tools(const struct channel *channel, const struct tool_request *request,
		struct tool_reply *ret, struct client_error *error);

/* Attaches, sends a request, and waits for the answer. `ret_reply` may be NULL. */
int attach_tools(pid_t pid, const char *feature, const struct tool_request *request, int memory,
		 struct channel *ret, struct tool_reply *ret_reply, struct client_error *error);

/* Switches on these enum gpu_measure, for as long as the channel is open. */
int ask_measures(const struct channel *channel, uint32_t measures, struct client_reply *ret,
		 struct client_error *error);

/* Closes the channel, shows the error if `r` is one, and returns the exit status. */
int detach(struct channel *channel, int r, const struct client_error *error);
