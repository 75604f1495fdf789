/* Turns the totals of jobs into a sample's figures, for each ring and each process. */
#pragma once

#include "daemon/store/store.h"

/* Finds or adds. Returns NULL if there is no memory. */
struct job_figures *job_figures_of(struct process *process, const struct gpu_ring *ring);

/* Adds what a queue's totals have grown by. */
void job_figures_add(struct job_figures *figures, const struct job_totals *before,
		     const struct job_totals *now);

/*
 * Computes all figures, once the totals and the unfinished times have been added for a sample.
 * Returns the seconds that they cover, or NAN the first time.
 */
double job_figures_publish(struct store *store, uint64_t now_ns);
