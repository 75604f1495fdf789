/* A thread for reads that can hang in a driver or in firmware. */
#pragma once

#include <stdbool.h>

struct worker;

/* The job is the thread's while it is busy, and the caller's otherwise. */
struct worker_job {
	void *data;
	void (*run)(void *data);
	void (*free)(void *data);
};

/*
 * Starts no thread yet. It takes the job over, even if it fails. After each run it adds to its own
 * copy of the eventfd.
 */
int worker_new(struct worker_job job, int eventfd, struct worker **ret);

/* Waits only briefly, and not for a run in progress: the thread frees everything when it can. */
void worker_free(struct worker *worker);

/* Only while it is not busy. False: no thread could be had. */
bool worker_start(struct worker *worker);

/* These two accept NULL. */
bool worker_is_busy(struct worker *worker);
/* True once for each run that has finished. */
bool worker_collect(struct worker *worker);
