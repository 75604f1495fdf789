/* Learns a thread's usual frame time, and spaces the sampler's wake-ups by it. */
#include "stack-sampler/watching/pace.h"

#include <string.h>

#include "analysis/frame-stats.h"
#include "common/util/macros.h"

/* Fewer than the daemon needs for a hitch, since the first frames do not go through the ring. */
#define FRAMES_MIN 4
#define MEDIAN_GAP_FRAMES 8
#define STARTING_GAP_NS (20 * NS_PER_MS)

#define LATE_MIN_NS (5 * NS_PER_MS)
#define OVERDUE_MIN_NS (10 * NS_PER_MS)
#define JITTER_MIN_NS (2 * NS_PER_MS)
#define SAMPLING_GAP_MIN_NS (3 * NS_PER_MS)

void pace_add_frame(struct frame_pace *pace, const struct shim_frame *frame)
{
	size_t at = pace->frames % PACE_FRAMES;

	pace->swap_ns = MAX(pace->swap_ns, frame->end_ns);
	if (!frame->start_ns || frame->start_ns > frame->end_ns)
		return;
	pace->times_ns[at] = MIN(frame->end_ns - frame->start_ns, SAMPLING_TIME_MAX_NS);
	/* A fast program's usage covers several frames. */
	pace->cpu_ns[at] = MIN(frame->usage.cpu_us * NS_PER_US, pace->times_ns[at]);
	pace->frames++;
}

static uint64_t median_of(const uint64_t *values, size_t count)
{
	uint64_t copy[PACE_FRAMES];

	return median_ns(memcpy(copy, values, sizeof(copy)), count);
}

void pace_update(struct frame_pace *pace)
{
	size_t count = MIN(pace->frames, PACE_FRAMES);

	if (count < FRAMES_MIN ||
	    (count == PACE_FRAMES && pace->frames < pace->frames_in_medians + MEDIAN_GAP_FRAMES))
		return;
	pace->frames_in_medians = pace->frames;
	pace->usual_ns = MAX(median_of(pace->times_ns, count), 1);
	pace->usual_cpu_ns = median_of(pace->cpu_ns, count);
}

uint64_t pace_overdue_ns(const struct frame_pace *pace)
{
	return MAX(pace->usual_ns + MAX(pace->usual_ns / 4, LATE_MIN_NS), OVERDUE_MIN_NS);
}

uint64_t pace_next_check_ns(const struct frame_pace *pace, uint64_t now_ns, uint64_t gap_ns)
{
	uint64_t usual_ns = pace->usual_ns, overdue_ns = pace_overdue_ns(pace);

	if (!usual_ns)
		return now_ns +
		       MIN(MAX((now_ns - pace->swap_ns) / 4, STARTING_GAP_NS), IDLE_GAP_NS);
	if (usual_ns >= gap_ns || now_ns - pace->swap_ns > usual_ns)
		return pace->swap_ns + overdue_ns;
	/* Just after a later swap is due, so that the check finds it and can skip as many again. */
	return pace->swap_ns +
	       MAX((gap_ns + usual_ns - 1) / usual_ns * usual_ns + JITTER_MIN_NS, overdue_ns);
}

/* The gaps grow with the frame, so a frame of any length has a few dozen samples. */
uint64_t sampling_gap_ns(uint64_t age_ns, bool is_running)
{
	if (is_running)
		return MAX(age_ns / 16, SAMPLING_GAP_MIN_NS);
	return MAX(age_ns / (age_ns < NS_PER_S ? 8 : 2), SAMPLING_GAP_MIN_NS);
}

uint64_t with_jitter(uint64_t gap_ns)
{
	static unsigned short state[3] = { 1, 2, 3 };

	return (uint64_t)((double)gap_ns * (0.75 + erand48(state) / 2));
}
