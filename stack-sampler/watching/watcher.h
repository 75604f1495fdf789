/* The sampler's connection to the daemon, and the shims and profiles that it has been given. */
#pragma once

#include "common/protocol/control.h"
#include "stack-sampler/watching/profile.h"
#include "stack-sampler/watching/watched-shim.h"

/* The share of a CPU that checks on frames that are on time may take, as one part in this many. */
#define CHECK_BUDGET_DIVISOR 700

/* The caller sets the request, and sets `daemon` to -1. */
struct stack_watcher {
	struct control_request request;
	int daemon;
	uint64_t connect_ns;
	LIST_HEAD(, watched_shim) shims;
	LIST_HEAD(, cpu_profile) profiles;
	/* What waking up costs, which on a virtual machine is ten times as much. */
	uint64_t check_gap_ns, idle_checks, idle_cpu_ns;
};

/* Ends all sampling, and lets go of the daemon. */
void watcher_done(struct stack_watcher *watcher);

/* Call it when the daemon's socket is readable. */
void watcher_read_notices(struct stack_watcher *watcher);

/* Does what is due, and returns when to call it next. */
uint64_t watcher_advance(struct stack_watcher *watcher);
