/* What the commands that start a program have in common. */
#pragma once

#include "client/control/tools.h"
#include "client/launch/child.h"

/* The exit statuses that env(1) and shells use. */
#define EXIT_OWN_FAILURE 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

/* Options may follow a pid, but what follows "--" is a program with its own. */
int count_own_arguments(int argc, char **argv);

/* Parses the operands. `ret` is 0 for a program. On an error it prints why and returns false. */
bool parse_pid_or_program(const char *command, int argc, char **argv, pid_t *ret);

/* Preloads the shim for the next child, and opens a channel that it inherits. */
int prepare_child_tools(const char *program, struct channel *ret, struct client_error *error);

/* Returns the socket to the run's stack sampler. If that cannot start, it says so and returns -1.
 */
int start_stack_sampler(uint64_t run);

/* Waits a while for the stacks of a run's last hitches, whose symbols may still have to be read. */
void await_stacks(uint64_t run);

/* Waits for the child's first answer over that channel. */
int await_child_tools(const struct channel *channel, const struct tool_request *request,
		      struct child *child, struct client_error *error);

/* Waits for the child to end. If it dies of SIGSYS, this says that the shim may be why. */
void await_child_end(struct child *child, const char *program);

/* Exits as the child did, unless `saved` says that gpactl failed to write its own file. */
int end_as_child(const struct child *child, int saved);

/* These two print the reason, and return the exit status. */
int fail_to_run(const char *program, int r);
int fail_on_own(const struct client_error *error);
