/* Turns a sample's copy of a stack into its calls. */
#pragma once

#include "stack-sampler/sampling/sample.h"
#include "stack-sampler/unwinding/address-space.h"

/* With inlined calls. The outer ones beyond it are lost. */
#define UNWOUND_FRAMES_MAX 512

struct call_stack {
	size_t count;
	struct code_frame frames[]; /* innermost first; they borrow their strings from the space */
};

/* The caller frees the result, which is NULL if the sample has no stack. */
struct call_stack *unwind(struct address_space *space, const struct sampled_process *process,
			  const struct stack_sample *sample);
