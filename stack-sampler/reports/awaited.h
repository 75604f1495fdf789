/* Finds the thread that a wait on a futex was for. */
#pragma once

#include "stack-sampler/reports/grouping.h"

/* Starts zeroed. */
struct awaited_thread {
	const struct sampled_thread *thread; /* NULL if there is none */
	bool held_lock;
	struct timeline timeline;
	struct stack_group
		group; /* its heaviest stack during the wait; with no example if unknown */
};

void awaited_find(struct awaited_thread *ret, struct address_space *space,
		  const struct timeline *waiter, const struct stack_group *group);
void awaited_done(struct awaited_thread *awaited);
