/* A round of sampling looks at the drawing thread, and at those that may be holding it up. */
#pragma once

#include "stack-sampler/sampling/sample-set.h"

/* Returns whether the drawing thread is running. */
bool sample_late_frame(struct sample_set *set);

/* For a profile, every other thread that runs is of interest too. */
void sample_for_profile(struct sample_set *set);

/* Whether the drawing thread's time off a CPU has mostly been spent waiting for a disk. */
bool sample_set_is_on_disk(const struct sample_set *set);

/* Takes a last look at the other threads and processes. The set does not change after this. */
void sample_set_finish(struct sample_set *set);
