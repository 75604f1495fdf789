/* With threaded GL, moves a frame's time from the calls that only waited to the queued work. */
#pragma once

#include "analysis/frame-parts.h"

/* The queued work's cause if the candidates agree on one, and else CAUSE_DRIVER_THREAD. */
enum cause queued_cause(const struct queue_wait *wait);

/* Returns how much it moved. */
uint64_t claim_queue_wait(const struct queue_wait *wait, struct frame_parts *parts);
