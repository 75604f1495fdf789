/*
 * Sums up stacks in the folded format of flamegraph.pl, inferno and speedscope: a line for each,
 * with its frames from the root, ';' between them, and then a space and its weight.
 */
#pragma once

#include <stdio.h>

#include "client/recording/stack.h"

/* Of the text of all lines. The weight of further stacks goes to one line that says so. */
#define FOLDED_BYTES_MAX (256 << 20)

/* Starts zeroed. */
struct folded_stacks {
	json_t *weights; /* by line */
	size_t bytes;
	bool is_full;
};

void folded_stacks_done(struct folded_stacks *folded);

/*
 * Adds a stack that has frames, with the thread that it waited for. `root` names a frame to put
 * below it, or is empty. Fails only with -ENOMEM.
 */
int folded_stacks_add(struct folded_stacks *folded, const char *root, const struct run_stack *stack,
		      uint64_t weight);

/* The same for a line of one frame, such as "[no stack: cpu]". */
int folded_stacks_add_name(struct folded_stacks *folded, const char *name, uint64_t weight);

/* Writes the lines, sorted by their text. Fails only with -ENOMEM. */
int folded_stacks_write(const struct folded_stacks *folded, FILE *out);
