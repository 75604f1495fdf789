/* The time that this thread has spent in timed calls since its last frame. */
#pragma once

#include "common/shim-protocol.h"

/* A call this long is told by itself. Shorter ones are told as a sum, if that is as long. */
#define LONG_CALL_NS UINT64_C(1000000)
#define CALL_CPU_UNKNOWN_NS UINT64_MAX /* which a record has as CALL_CPU_UNKNOWN */

void call_log_add(unsigned int function, uint64_t start_ns, uint64_t end_ns, uint64_t cpu_ns);

/* Puts the log in the backlog, where it must come before this frame, and empties it. */
void call_log_send(const struct shim_frame *frame);
