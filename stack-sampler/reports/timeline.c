/* Unwinds a thread's samples, and divides the time between them. */
#include "stack-sampler/reports/timeline.h"

/* The gap since the item before is divided between the two. */
static void add_item(struct timeline *timeline, struct address_space *space,
		     const struct thread_observation *seen, uint64_t gap_ns)
{
	struct timed_stack *item = &timeline->items[timeline->count++];

	item->seen = seen;
	if (item > timeline->items) {
		item[-1].time_ns += gap_ns / 2;
		item->time_ns = gap_ns - gap_ns / 2;
	}
	if (!seen->sample)
		return;
	if (item > timeline->items && item[-1].seen->sample == seen->sample) {
		item->stack = item[-1].stack;
	} else {
		item->stack = unwind(space, seen->thread->set->process, seen->sample);
		item->owns_stack = true;
	}
	item->sample = item->stack ? seen->sample : NULL;
}

static uint64_t distance_ns(const struct timed_stack *a, const struct timed_stack *b)
{
	return MAX(a->seen->time_ns, b->seen->time_ns) - MIN(a->seen->time_ns, b->seen->time_ns);
}

/* A wait that was too short to be copied has only its position, which another sample may share. */
static bool can_stand_in(const struct timed_stack *other, const struct thread_observation *seen)
{
	if (!other->owns_stack || !other->stack)
		return false;
	if (seen->sample && seen->sample->is_blocked)
		return samples_share_position(seen->sample, other->sample,
					      seen->thread->set->process);
	return !other->sample->is_blocked;
}

/* A running thread is not stopped at every look, so that its frame is not made longer. */
static void borrow_stack(const struct timeline *timeline, struct timed_stack *item)
{
	const struct stack_sample *own = item->seen->sample;
	const struct timed_stack *nearest = NULL;

	FOR_EACH_TIMED(other, timeline)
		if (can_stand_in(other, item->seen) &&
		    (!nearest || distance_ns(other, item) < distance_ns(nearest, item)))
			nearest = other;
	if (!nearest)
		return;
	item->owns_stack = false;
	item->sample = own && own->is_blocked ? own : nearest->sample;
	item->stack = nearest->stack;
}

void timeline_build(struct timeline *timeline, struct address_space *space,
		    const struct sampled_thread *thread, uint64_t from_ns, uint64_t to_ns)
{
	const struct sample_set *set = thread->set;
	uint64_t last_ns = 0;

	timeline->items = calloc(set->count + 1, sizeof(*timeline->items));
	for (size_t i = 0; timeline->items && i < set->count; i++) {
		const struct thread_observation *seen = &set->observations[i];

		if (seen->thread == thread && !seen->is_after_wait && seen->time_ns >= from_ns &&
		    seen->time_ns < to_ns) {
			add_item(timeline, space, seen, seen->time_ns - last_ns);
			last_ns = seen->time_ns;
		}
	}
	if (timeline->items && timeline->count > 0)
		timeline->items[timeline->count - 1].time_ns += to_ns - last_ns;
	FOR_EACH_TIMED(item, timeline) {
		if (item->seen->is_idle)
			item->group = GROUP_LEFT_OUT;
		else
			timeline->total_ns += item->time_ns;
		if (!item->stack && !item->seen->is_idle)
			borrow_stack(timeline, item);
	}
}

void timeline_done(struct timeline *timeline)
{
	FOR_EACH_TIMED(item, timeline)
		if (item->owns_stack)
			free(item->stack);
	free(timeline->items);
}
