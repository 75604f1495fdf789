/* Gives a process's frames their GPU time from its jobs, and the vblanks that they missed. */
#pragma once

#include "daemon/store/store.h"

/* Takes one of the process's finished jobs. They come in the order of their ends. */
void frame_jobs_add(struct process *process, const struct job *job);

/*
 * Charges those jobs to the frames in which they were queued. Every job that the process queued
 * before `complete_ns` has been added, so the frames that ended by then get their final time.
 */
void frame_jobs_settle(struct process *process, uint64_t complete_ns);

/* Sets what a frame has missed, if a display is known that it may have been shown on. */
void frame_count_vblanks(const struct job_log *log, const struct process *process,
			 struct frame *frame);
