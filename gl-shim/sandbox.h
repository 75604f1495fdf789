/* A program's own seccomp filter can kill it for a system call that only the shim makes. */
#pragma once

#include <stdbool.h>

/*
 * Whether this thread has a filter that it lacked when the library was loaded. It is looked at
 * once, so ask at a swap and no sooner. An inherited filter, such as a container's, does not count:
 * that was written for programs in general.
 */
bool sandbox_is_on(void);

/* The same, looked at anew and not remembered, for what cannot wait for a swap. */
bool sandbox_is_on_now(void);

/* Whether sandbox_is_on() has said yes on this thread. */
bool sandbox_was_found(void);
