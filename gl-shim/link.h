/* The connection to the daemon. It has no thread, and moves on a step at each swap. */
#pragma once

#include <stdint.h>

/* Sends what is new in the backlog. Never waits: not for the daemon, not for another thread. */
void link_send(uint64_t now_ns);

/* For the child of a fork, which must make a connection of its own. */
void link_forget(void);
