/* What a thread in the kernel is waiting for, from the arguments of its call. */
#pragma once

#include "stack-sampler/sampling/sample.h"

/* Fills in the sample's path, descriptor and sleep. `state` is the letter of the thread's "stat".
 */
void wait_describe(struct stack_sample *sample, const struct sampled_process *process, char state);

/* Sets the sample's path to the file that the thread has just taken a page fault on, if any. */
void wait_describe_fault(struct stack_sample *sample, struct sampled_process *process,
			 const struct user_regs_struct *registers);

/*
 * The thread that holds the mutex behind a futex, or that is being joined, by the id that its
 * process knows. 0 if the futex does not say. The id may be a chance number.
 */
pid_t futex_owner(const struct sampled_process *process, const struct kernel_entry *call,
		  bool *ret_holds_lock);

bool futex_has_timeout(const struct kernel_entry *call);
