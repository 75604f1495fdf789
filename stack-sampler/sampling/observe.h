/* Looks at one thread. A blocked one is read as it lies, and a running one is stopped for it. */
#pragma once

#include "stack-sampler/sampling/sample-set.h"

/* Stops may take one part in this many of a late frame, beyond the first. */
#define STOP_BUDGET_DIVISOR 64

/* Returns the new observation, or NULL if the thread is gone, stopped or out of reach. */
struct thread_observation *observe_thread(struct sampled_thread *thread, bool may_stop);

/* Ends the wait for stops that have not come yet. */
void observe_cancel(struct sample_set *set);
