/* Sums up a window's frame times, hitches and overrides. */
#include "client/report/window-tally.h"

#include <string.h>

#include "common/util/clock.h"
#include "common/util/text.h"

#define MARK_SETS_MAX 64
#define HITCH_DETAILS_MAX 128
#define HITCH_KINDS_MAX 192

void window_tally_done(struct window_tally *window)
{
	free(window->times_ns);
	free(window->hitches);
	place_tally_done(&window->places);
	gpu_wait_tally_done(&window->gpu_waits);
	free(window->mark_sets);
	trial_log_done(&window->trial_log);
	for (size_t i = 0; i < WORST_FRAMES; i++)
		json_decref(window->worst[i].json);
}

/* Adds to the set with its overrides. With too many sets, it is left out. */
static int add_marks(struct window_tally *window, struct mark_tally more)
{
	for (size_t i = 0; i < window->mark_set_count; i++) {
		struct mark_tally *sum = &window->mark_sets[i];

		if (sum->marks != more.marks)
			continue;
		sum->frames += more.frames;
		sum->time_ns += more.time_ns;
		sum->steady_frames += more.steady_frames;
		sum->steady_ns += more.steady_ns;
		sum->start_ns = MIN(sum->start_ns, more.start_ns);
		sum->end_ns = MAX(sum->end_ns, more.end_ns);
		return 0;
	}
	if (window->mark_set_count == MARK_SETS_MAX)
		return 0;
	if (ARRAY_GROW(window->mark_sets, window->mark_set_capacity, window->mark_set_count + 1) <
	    0)
		return -ENOMEM;
	window->mark_sets[window->mark_set_count++] = more;
	return 0;
}

static void add_longest(struct window_tally *window, struct long_frame frame)
{
	size_t place = WORST_FRAMES - 1;

	if (frame.time_ns <= window->longest[place].time_ns)
		return;
	for (; place > 0 && window->longest[place - 1].time_ns < frame.time_ns; place--)
		window->longest[place] = window->longest[place - 1];
	window->longest[place] = frame;
}

int window_tally_add_frame(struct window_tally *window, const struct run_frame *frame,
			   const double *counters)
{
	bool is_steady = frame->marks == window->last_marks;
	uint64_t start_ns = frame->end_ns - frame->time_ns;

	window->swaps++;
	if (frame->time_ns == RUN_TIME_UNKNOWN)
		return 0;
	if (ARRAY_GROW(window->times_ns, window->capacity, window->count + 1) < 0 ||
	    trial_log_add(&window->trial_log, frame->marks, ns_to_ms(frame->time_ns), counters) < 0)
		return -ENOMEM;
	if (window->count == 0)
		window->start_ns = start_ns;
	window->end_ns = frame->end_ns;
	window->times_ns[window->count++] = frame->time_ns;
	add_longest(window, (struct long_frame){ frame->number, frame->end_ns, frame->time_ns,
						 (uint32_t)frame->window, frame->marks });
	if (counters)
		counter_sums_add(&window->counters, counters, frame->marks);
	window->last_marks = frame->marks;
	return add_marks(window, (struct mark_tally){ frame->marks, 1, frame->time_ns, start_ns,
						      frame->end_ns, is_steady,
						      is_steady ? frame->time_ns : 0 });
}

void hitch_tally_add(struct hitch_tally *sum, const struct hitch_tally *more)
{
	sum->count += more->count;
	sum->first_draws += more->first_draws;
	sum->lost_ms += more->lost_ms;
	sum->longest_ms = fmax(sum->longest_ms, more->longest_ms);
}

static struct hitch_tally *find_kind(struct window_tally *window, const struct hitch_tally *like)
{
	for (size_t i = 0; i < window->hitch_count; i++) {
		struct hitch_tally *kind = &window->hitches[i];

		if (kind->is_folded == like->is_folded && strcmp(kind->cause, like->cause) == 0 &&
		    strcmp(kind->detail, like->detail) == 0)
			return kind;
	}
	return NULL;
}

/* Adds to the entry of its kind. With too many kinds, its detail is dropped. */
static int add_hitches(struct window_tally *window, struct hitch_tally more)
{
	struct hitch_tally *sum = find_kind(window, &more);

	if (!sum && window->hitch_count >= HITCH_DETAILS_MAX) {
		*more.detail = '\0';
		if (window->hitch_count >= HITCH_KINDS_MAX && !find_kind(window, &more))
			text_copy(more.cause, sizeof(more.cause), "unknown");
		sum = find_kind(window, &more);
	}
	if (sum) {
		hitch_tally_add(sum, &more);
		return 0;
	}
	if (ARRAY_GROW(window->hitches, window->hitch_capacity, window->hitch_count + 1) < 0)
		return -ENOMEM;
	window->hitches[window->hitch_count++] = more;
	return 0;
}

void window_tally_add_worst(struct window_tally *window, struct worst_hitch hitch)
{
	struct worst_hitch *at = &window->worst[WORST_FRAMES - 1];

	if (!hitch.json || (at->json && at->ms >= hitch.ms))
		return;
	json_decref(at->json);
	for (; at > window->worst && (!at[-1].json || at[-1].ms < hitch.ms); at--)
		*at = at[-1];
	*at = hitch;
	json_incref(hitch.json);
}

int window_tally_add_hitch(struct window_tally *window, size_t place, const struct run_hitch *hitch)
{
	struct hitch_tally one = {
		.is_folded = hitch->folded,
		.count = 1,
		.first_draws = hitch->first_draw,
		.longest_ms = hitch->frame_time_ms,
		.lost_ms = run_hitch_lost_ms(hitch),
	};

	text_copy(one.cause, sizeof(one.cause), hitch->cause);
	text_copy(one.detail, sizeof(one.detail), hitch->detail);
	window_tally_add_worst(window, (struct worst_hitch){ hitch->json, hitch->frame_time_ms,
							     (uint64_t)hitch->frame, place });
	if (place_tally_add(&window->places, hitch) < 0 ||
	    gpu_wait_tally_add(&window->gpu_waits, hitch->json) < 0)
		return -ENOMEM;
	return add_hitches(window, one);
}

/* The first window's array is moved, not copied, since it can have hundreds of megabytes. */
static int move_times(struct window_tally *sum, struct window_tally *more)
{
	if (sum->count == 0) {
		free(sum->times_ns);
		sum->times_ns = take_ptr(more->times_ns);
		sum->capacity = more->capacity;
	} else if (more->count > 0) {
		if (ARRAY_GROW(sum->times_ns, sum->capacity, sum->count + more->count) < 0)
			return -ENOMEM;
		memcpy(sum->times_ns + sum->count, more->times_ns,
		       more->count * sizeof(*sum->times_ns));
	}
	sum->count += more->count;
	return 0;
}

int window_tally_merge(struct window_tally *sum, struct window_tally *more)
{
	int r = trial_log_merge(&sum->trial_log, &more->trial_log);
	size_t i;

	if (r >= 0)
		r = move_times(sum, more);
	if (r >= 0)
		r = place_tally_merge(&sum->places, &more->places);
	if (r >= 0)
		r = gpu_wait_tally_merge(&sum->gpu_waits, &more->gpu_waits);
	sum->swaps += more->swaps;
	sum->dropped += more->dropped;
	counter_sums_merge(&sum->counters, &more->counters);
	for (i = 0; r >= 0 && i < more->hitch_count; i++)
		r = add_hitches(sum, more->hitches[i]);
	for (i = 0; r >= 0 && i < more->mark_set_count; i++)
		r = add_marks(sum, more->mark_sets[i]);
	for (i = 0; i < WORST_FRAMES; i++) {
		window_tally_add_worst(sum, more->worst[i]);
		add_longest(sum, more->longest[i]);
	}
	return r;
}
