/* With threaded GL, moves a frame's time from the calls that only waited to the queued work. */
#pragma once

#include "analysis/frame-parts.h"

/* The queued work's cause if the candidates agree on one, and else CAUSE_DRIVER_THREAD. */
enum cause queued_cause(const struct queue_wait *wait);

struct queue_claim {
	uint64_t ns;         /* how much was moved */
	uint64_t blocked_ns; /* of that, what no thread's work accounts for */
};

struct queue_claim claim_queue_wait(const struct queue_wait *wait, struct frame_parts *parts);
