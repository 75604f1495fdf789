/* Adds up the samples of 'gpactl profile --cpu' by thread and function. */
#pragma once

#include "client/recording/folded-stacks.h"
#include "common/protocol/stacks.h"

/* The time of a thread's further functions is summed up in one row. */
#define PROFILE_ROWS_MAX 65536

/* Starts zeroed. */
struct cpu_tally {
	json_t *threads; /* by id, each with its functions by name */
	struct folded_stacks folded;
	double unsampled_ms;
	const char *excuse; /* why that time has no stack, or NULL */
};

void cpu_tally_done(struct cpu_tally *tally);

/* Takes a report that has been accepted. Fails only with -ENOMEM. */
int cpu_tally_add(struct cpu_tally *tally, const struct stack_report *report);

/* The `threads` of the command's JSON, busiest first. The caller owns the array. */
json_t *cpu_tally_threads(const struct cpu_tally *tally);
