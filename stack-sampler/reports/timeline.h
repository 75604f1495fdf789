/* One thread's observations with their stacks unwound, each weighted by the time around it. */
#pragma once

#include "stack-sampler/sampling/sample-set.h"
#include "stack-sampler/unwinding/unwind.h"

struct timed_stack {
	const struct thread_observation *seen;
	/* Its own, or else those of the nearest observation in the same state. NULL if there is
	 * none. */
	const struct stack_sample *sample;
	struct call_stack *stack;
	bool owns_stack;
	uint64_t time_ns;
	bool is_in_swap;
	unsigned int group; /* 0: in none yet */
};

#define GROUP_LEFT_OUT UINT_MAX

/* Starts zeroed. */
struct timeline {
	struct timed_stack *items;
	size_t count;
	uint64_t total_ns;
};

#define FOR_EACH_TIMED(item, timeline) \
	for (__auto_type(item) = (timeline)->items; \
	     (item) && (item) < (timeline)->items + (timeline)->count; (item)++)

/* Covers the time from the first observation after `from_ns`, up to `to_ns`. */
void timeline_build(struct timeline *timeline, struct address_space *space,
		    const struct sampled_thread *thread, uint64_t from_ns, uint64_t to_ns);
void timeline_done(struct timeline *timeline);
