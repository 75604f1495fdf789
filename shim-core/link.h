/* The connection to the daemon. It has no thread of its own, and advances at each swap. */
#pragma once

#include <stdbool.h>

#include "common/protocol/shim.h"

/* Connects before the first swap, so that the daemon ignores its uprobe on that swap. */
void link_start(void);

/* Sends what is new in the backlog. Never waits: not for the daemon, not for another thread. */
void link_send(uint64_t now_ns);

/* Whether link_take_client() is worth calling. */
bool link_has_client(void);

/* Returns the socket of a client that the daemon has authorized, or -1. The caller owns it. */
int link_take_client(void);

/* For the child of a fork, which must make a connection of its own. */
void link_forget(void);

/* Set at load time by a front end that has regions. The stack sampler finds it in the ring. */
extern const struct region_thread *link_region_threads __attribute__((visibility("hidden")));
