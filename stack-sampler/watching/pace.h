/* When a drawing thread's frame is overdue, and when to look at it next. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/protocol/shim.h"
#include "common/util/clock.h"

#define PACE_FRAMES 31
/* A frame that lasts longer is not sampled any further. */
#define SAMPLING_TIME_MAX_NS (30 * NS_PER_S)
/* How often a program that draws nothing is checked on. */
#define IDLE_GAP_NS (250 * NS_PER_MS)

/* Starts zeroed. */
struct frame_pace {
	uint64_t times_ns[PACE_FRAMES], cpu_ns[PACE_FRAMES];
	uint64_t frames;
	uint64_t swap_ns;                /* when its last swap returned */
	uint64_t usual_ns, usual_cpu_ns; /* the medians; 0 until there are enough frames */
	uint64_t frames_in_medians;
};

void pace_add_frame(struct frame_pace *pace, const struct shim_frame *frame);
void pace_update(struct frame_pace *pace);

/* How long after the last swap the next frame is overdue. That is well before it is a hitch. */
uint64_t pace_overdue_ns(const struct frame_pace *pace);

/* When to check again on a frame that is on time. Checks are at least `gap_ns` apart on average. */
uint64_t pace_next_check_ns(const struct frame_pace *pace, uint64_t now_ns, uint64_t gap_ns);

/* The time from one sample of a frame of this age to the next. */
uint64_t sampling_gap_ns(uint64_t age_ns, bool is_running);

/* Varies a gap by up to a quarter, so that samples do not keep step with the program's loops. */
uint64_t with_jitter(uint64_t gap_ns);
