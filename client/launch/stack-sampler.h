/* Starts gpad-stacks, the process that samples stacks. docs/stacks.md says how it works. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "client/error.h"

/*
 * Each returns the socket to a new sampler, which ends when that is closed. -EOPNOTSUPP: this
 * architecture has no sampler.
 */

/* For the programs that are started from here on, whose environment it prepares. */
int stack_sampler_for_run(uint64_t run, struct client_error *error);

/* For the shims of a process and its descendants that have no sampler, and unless `even_in_run`, no
 * run. */
int stack_sampler_for_pid(pid_t pid, bool even_in_run, struct client_error *error);

/* Closes the socket, but has the sampler go on for as long as a process of its run is left. */
void stack_sampler_release(int *socket);
