/* Joins frames with jobs and vblanks. A job can finish before or after its frame is known. */
#include "daemon/frames/frame-jobs.h"

#include <string.h>

#include "analysis/coverage.h"

/* A frame without a job took no GPU time if the process had one this recently. */
#define RECENT_JOB_NS NS_PER_S
/* A display that shows a frame flips this close to its end. */
#define FLIP_DISTANCE_NS (50 * NS_PER_MS)

/* A program may draw with one GPU and decode video with another. */
static bool draws_elsewhere(const struct process *process, const struct job *job)
{
	const char *gpu = process->summary.sample.gpu;

	return *gpu && strcmp(gpu, job->ring->gpu) != 0;
}

void frame_jobs_add(struct process *process, const struct job *job)
{
	struct process_jobs *jobs = &process->jobs;
	const struct job_time *oldest = ring_oldest(&jobs->uncharged);
	uint64_t oldest_ns = oldest ? oldest->queued_ns : 0;
	struct job_time time = { .queued_ns = job->queued_ns };

	jobs->is_traced = true;
	if (job->is_memory_move || draws_elsewhere(process, job))
		return;
	if (!jobs->coverage)
		jobs->coverage = calloc(1, sizeof(*jobs->coverage));
	if (!jobs->coverage)
		return;
	time.running_ns = coverage_add(jobs->coverage, job->start_ns, job->end_ns);
	if (!ring_push(&jobs->uncharged, &time,
		       process->drawing.windows || process->shim.has_connected))
		jobs->dropped_ns = MAX(jobs->dropped_ns, oldest_ns);
}

/* The first frame that ended at or after a time, or NULL. */
static struct frame *frame_at(const struct ring *frames, uint64_t time_ns)
{
	uint64_t at = ring_search(frames, offsetof(struct frame, end_ns), time_ns);

	return at < frames->end ? ring_at(frames, at) : NULL;
}

static void charge_jobs(struct process *process)
{
	struct ring *uncharged = &process->jobs.uncharged;

	for (uint64_t at = uncharged->begin; at < uncharged->end; at++) {
		struct job_time *time = ring_at(uncharged, at);
		struct frame *frame =
			time->queued_ns ? frame_at(&process->rings.frames, time->queued_ns) : NULL;

		if (frame && time->queued_ns > frame->start_ns) {
			uint64_t sum_us =
				frame->job_us + (time->running_ns + NS_PER_US / 2) / NS_PER_US;

			frame->job_us = (uint32_t)MIN(sum_us, UINT32_MAX);
			frame->has_jobs = true;
		}
		if (frame) {
			process->jobs.charged_ns = MAX(process->jobs.charged_ns, time->queued_ns);
			time->queued_ns = 0;
		}
		if (!time->queued_ns && at == uncharged->begin)
			uncharged->begin++;
	}
}

void frame_jobs_settle(struct process *process, uint64_t complete_ns)
{
	const struct ring *frames = &process->rings.frames;
	struct process_jobs *jobs = &process->jobs;

	if (frames->begin == frames->end)
		return;
	charge_jobs(process);
	for (jobs->open_frame = MAX(jobs->open_frame, frames->begin);
	     jobs->open_frame < frames->end; jobs->open_frame++) {
		struct frame *frame = ring_at(frames, jobs->open_frame);

		if (frame->end_ns > complete_ns)
			break;
		if (frame->has_jobs)
			jobs->last_frame_ns = frame->end_ns;
		frame->has_job_time = jobs->last_frame_ns && frame->start_ns > jobs->dropped_ns &&
				      frame->end_ns < jobs->last_frame_ns + RECENT_JOB_NS;
	}
}

/*
 * Of the displays that may have shown the frame before. Under a compositor that can be any which
 * flipped then, and the slowest gives a count that holds for all.
 */
static const struct display *display_of(const struct job_log *log, const struct process *process,
					const struct frame *frame)
{
	const struct ring *events = &log->display_events;
	const struct display *slowest = NULL;
	bool is_own = false;

	for (uint64_t at = ring_search(events, offsetof(struct display_event, time_ns),
				       SUB_OR_ZERO(frame->start_ns, FLIP_DISTANCE_NS));
	     at < events->end; at++) {
		const struct display_event *event = ring_at(events, at);
		bool flips = process_id_equal(event->submitter.info.id, process->info.id);

		if (event->time_ns > frame->start_ns + FLIP_DISTANCE_NS)
			break;
		if (!event->is_flip || !event->display->period_ns ||
		    (!flips && (is_own || !IS_SWAP(frame->call))))
			continue;
		if (!slowest || flips != is_own || event->display->period_ns > slowest->period_ns)
			slowest = event->display;
		is_own = flips;
	}
	return slowest;
}

void frame_count_vblanks(const struct job_log *log, const struct process *process,
			 struct frame *frame)
{
	const struct display *display = frame->start_ns ? display_of(log, process, frame) : NULL;
	uint64_t refreshes;

	if (!display)
		return;
	refreshes = (frame_time_ns(frame) + display->period_ns / 2) / display->period_ns;
	frame->has_display = true;
	frame->missed_vblanks = (uint16_t)MIN(SUB_OR_ZERO(refreshes, 1), UINT16_MAX);
}
