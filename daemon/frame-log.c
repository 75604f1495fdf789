#include "daemon/frame-log.h"

#include <math.h>

#include "analysis/frame-stats.h"
#include "daemon/join.h"

#define RATE_SPAN_MIN_NS NS_PER_S
#define LOWS_SPAN_NS (10 * NS_PER_S)
#define LOWS_FRAMES_MAX 8192
/* Keeps sums exact in JSON. At a million frames a second it lasts twelve days. */
#define FRAME_NUMBER_MAX (UINT64_C(1) << 40)

struct window {
	uint64_t instance;
	uint32_t shim_id; /* unique within the instance */
	uint32_t id;      /* unique within the process; 0 while the entry is free */
	uint64_t number, end_ns;
	struct hitch_detector detector;
};

struct windows {
	struct window entries[SHIM_WINDOWS_MAX];
	uint32_t last_id;
	uint64_t swaps, hitches;
};

struct window_sums {
	uint64_t frames, timed, time_ns, swap_ns;
};

static struct window *window_for(struct windows *windows, uint64_t instance, uint32_t shim_id)
{
	struct window *oldest = windows->entries;

	for (struct window *w = windows->entries; w < windows->entries + SHIM_WINDOWS_MAX; w++) {
		if (w->id && w->instance == instance && w->shim_id == shim_id)
			return w;
		if (w->end_ns < oldest->end_ns)
			oldest = w;
	}
	*oldest = (struct window){ instance, shim_id, .id = ++windows->last_id };
	return oldest;
}

static bool makes_sense(const struct shim_frame *record, uint64_t now_ns)
{
	return record->number >= 1 && record->number <= FRAME_NUMBER_MAX &&
	       (record->number == 1) == (record->start_ns == 0) &&
	       record->start_ns <= record->swap_ns && record->swap_ns <= record->end_ns &&
	       record->end_ns > 0 && record->end_ns <= now_ns && record->tid <= INT32_MAX &&
	       record->call < SWAP_CALLS;
}

void frame_log_add(struct store *store, struct process *process, const struct hitch_rule *rule,
		   uint64_t instance, const struct shim_frame *record, uint64_t now_ns)
{
	struct window *window;
	struct frame frame;
	uint64_t median;

	if (!makes_sense(record, now_ns)) {
		store->losses[LOSS_INVALID_FRAMES]++;
		return;
	}
	if (!process->windows)
		process->windows = calloc(1, sizeof(*process->windows));
	if (!process->windows)
		return;
	window = window_for(process->windows, instance, record->window);
	/* A shim that connects again sends its whole backlog again. */
	if (record->number <= window->number)
		return;
	if (record->start_ns < window->end_ns) {
		store->losses[LOSS_INVALID_FRAMES]++;
		return;
	}

	store->losses[LOSS_FRAMES] += record->number - window->number - 1;
	process->windows->swaps += record->number - window->number;
	window->number = record->number;
	window->end_ns = record->end_ns;
	frame = (struct frame){
		.number = record->number,
		.start_ns = record->start_ns,
		.swap_ns = record->swap_ns,
		.end_ns = record->end_ns,
		.window = window->id,
		.own_tid = (pid_t)record->tid,
		.call = record->call,
		.usage = record->usage,
	};
	store_add_frame(store, process, &frame);
	if (frame.start_ns &&
	    hitch_detect(&window->detector, rule, frame_time_ns(&frame), &median)) {
		process->windows->hitches++;
		join_hitch(store, process, &frame, median);
	}
}

/* The frame before a position, unless the ring ends there or the frame is too old. */
static const struct frame *frame_before(const struct ring *frames, uint64_t at, uint64_t since_ns)
{
	const struct frame *frame = at > frames->begin ? ring_at(frames, at - 1) : NULL;

	return frame && frame->end_ns > since_ns ? frame : NULL;
}

/* The window with most frames since a time, or the last to draw if none has any. */
static const struct window *find_busiest(const struct process *process, uint64_t since_ns,
					 struct window_sums *ret)
{
	const struct window *entries = process->windows->entries;
	struct window_sums sums[SHIM_WINDOWS_MAX] = { 0 };
	const struct frame *frame;
	size_t best = 0;

	for (uint64_t at = process->frames.end;
	     (frame = frame_before(&process->frames, at, since_ns)); at--) {
		size_t i = 0;

		while (i < SHIM_WINDOWS_MAX && entries[i].id != frame->window)
			i++;
		if (i == SHIM_WINDOWS_MAX)
			continue;
		sums[i].frames++;
		if (frame->start_ns) {
			sums[i].timed++;
			sums[i].time_ns += frame_time_ns(frame);
			sums[i].swap_ns += frame->end_ns - frame->swap_ns;
		}
	}
	for (size_t i = 1; i < SHIM_WINDOWS_MAX; i++)
		if (sums[i].frames > sums[best].frames ||
		    (sums[best].frames == 0 && entries[i].end_ns > entries[best].end_ns))
			best = i;
	*ret = sums[best];
	return &entries[best];
}

static void set_spread(struct process *process, uint64_t since_ns)
{
	static uint64_t times_ns[LOWS_FRAMES_MAX];
	double *values = process->frame_values;
	const struct frame *frame;
	struct frame_stats stats;
	size_t count = 0;

	for (uint64_t at = process->frames.end;
	     count < LOWS_FRAMES_MAX && (frame = frame_before(&process->frames, at, since_ns));
	     at--)
		if (frame->window == process->busiest_window && frame->start_ns)
			times_ns[count++] = frame_time_ns(frame);
	stats = frame_stats_compute(times_ns, count);
	values[FRAME_P50] = stats.p50_ms;
	values[FRAME_P95] = stats.p95_ms;
	values[FRAME_P99] = stats.p99_ms;
	values[FRAME_MAX] = stats.max_ms;
	values[FRAME_LOW_1] = stats.low_1_fps;
	values[FRAME_LOW_0_1] = stats.low_0_1_fps;
	values[FRAME_SAMPLES] = (double)count;
}

void frame_log_sample(const struct store *store, struct process *process, uint64_t now_ns)
{
	uint64_t span_ns = MAX(store->interval_ms * NS_PER_MS, RATE_SPAN_MIN_NS);
	double *values = process->frame_values;
	const struct window *window;
	struct window_sums sums;

	if (!process->windows)
		return;
	window = find_busiest(process, SUB_OR_ZERO(now_ns, span_ns), &sums);
	process->busiest_window = window->id;
	values[FRAME_COUNT] = (double)window->number;
	values[FRAME_ALL_WINDOWS] = (double)process->windows->swaps;
	values[FRAME_HITCHES] = (double)process->windows->hitches;
	/* A program that has stopped drawing has a known rate, 0, but no frame time. */
	values[FRAME_FPS] = sums.frames ? frame_rate(sums.timed, sums.time_ns) : 0;
	values[FRAME_TIME] = sums.timed ? ns_to_ms(sums.time_ns / sums.timed) : NAN;
	values[FRAME_SWAP_TIME] = sums.timed ? ns_to_ms(sums.swap_ns / sums.timed) : NAN;
	set_spread(process, SUB_OR_ZERO(now_ns, LOWS_SPAN_NS));
}
