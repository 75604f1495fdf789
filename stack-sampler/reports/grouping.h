/* Sums a thread's samples into the few stacks that a developer would tell apart. */
#pragma once

#include "stack-sampler/reports/timeline.h"

/* A call that holds less than one part in this many of the time does not stand for its caller. */
#define GROUP_SHARE_DIVISOR 5

struct stack_group {
	unsigned int number; /* which its items have */
	uint64_t time_ns;
	const struct timed_stack *example;
	const struct code_frame *frames; /* the outer part of the example's, innermost first */
	size_t frame_count;
};

/*
 * Follows the heaviest calls from the root, among the items that are in no group yet, and puts
 * those that ended at the same place into a new one. Returns false if none with a stack is left.
 */
bool take_heaviest_group(struct timeline *timeline, unsigned int number, struct stack_group *ret);
