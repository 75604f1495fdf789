/*
 * Recognizes a thread that spends its life asleep in one ioctl, as ROCm's event thread does. Its
 * waits are how it idles, so they are no stalls.
 */
#pragma once

#include "bpf/process.bpf.h"

/* A thread counts as idle after this many stalls in a row that filled its time. */
#define IDLE_AFTER_WAITS 4
/* It takes several others to end that, so that one preemption does not. */
#define IDLE_SCORE_MAX 8
/* A call that follows the last wait after a longer pause is no idle wait. */
#define IDLE_PAUSE_MAX_MS 100

struct idle_waits {
	__u64 last_end_ns, last_cpu_ns; /* at its last stall */
	__u64 waited_ns;                /* in ioctls since then */
	__u64 usual_ns, longest_ns;     /* of its recent waits */
	__u32 device, number;           /* the ioctl that it waits in */
	__u32 score;
	bool is_idle; /* the call in progress is an idle wait */
};

static __always_inline void idle_waits_begin(struct idle_waits *waits, __u32 device, __u32 number,
					     __u64 now_ns)
{
	waits->is_idle = waits->score >= IDLE_AFTER_WAITS && waits->device == device &&
			 waits->number == number &&
			 now_ns - waits->last_end_ns <= IDLE_PAUSE_MAX_MS * 1000000ULL;
}

/* Equal steps up and down settle at the median. The longest is forgotten slowly. */
static __always_inline void follow_length(struct idle_waits *waits, __u64 length_ns)
{
	if (length_ns > waits->usual_ns)
		waits->usual_ns += waits->usual_ns / 8;
	else
		waits->usual_ns -= waits->usual_ns / 8;
	waits->longest_ns -= waits->longest_ns / 32;
	if (length_ns > waits->longest_ns)
		waits->longest_ns = length_ns;
}

/* Takes each call of the current thread, or run of calls, that passed the stall threshold. */
VERIFIED_ONCE int idle_waits_add(struct idle_waits *waits, __u32 device, __u32 number,
				 __u64 start_ns, __u64 end_ns)
{
	__u64 cpu_ns = bpf_get_current_task_btf()->se.sum_exec_runtime, span_ns;
	bool slept_throughout;

	if (!waits)
		return 0;
	span_ns = end_ns - (waits->last_end_ns ? waits->last_end_ns : start_ns);
	slept_throughout =
		4 * waits->waited_ns >= 3 * span_ns && 2 * (cpu_ns - waits->last_cpu_ns) <= span_ns;
	if (waits->score == 0) {
		waits->device = device;
		waits->number = number;
		waits->longest_ns = 0;
	}
	if (waits->score < IDLE_AFTER_WAITS)
		waits->usual_ns = end_ns - start_ns;
	if (slept_throughout && waits->device == device && waits->number == number) {
		waits->score += waits->score < IDLE_SCORE_MAX;
		follow_length(waits, end_ns - start_ns);
	} else {
		waits->score = waits->score > 2 ? waits->score - 2 : 0;
	}
	waits->last_end_ns = end_ns;
	waits->last_cpu_ns = cpu_ns;
	waits->waited_ns = 0;
	return 0;
}
