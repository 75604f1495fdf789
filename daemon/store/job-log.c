/* Keeps the last seconds of jobs and display events, in no more memory than their rate needs. */
#include "daemon/store/job-log.h"

#include <string.h>

#include "analysis/frame-stats.h"
#include "common/util/macros.h"
#include "common/util/text.h"

/* After a longer gap between two vblanks the display may have been off. */
#define PERIOD_GAP_MAX_NS NS_PER_S

void job_log_init(struct job_log *log, uint64_t origin)
{
	ring_init(&log->jobs, sizeof(struct job), JOBS_MAX, origin);
	ring_init(&log->display_events, sizeof(struct display_event), DISPLAY_EVENTS_MAX, origin);
	ring_init(&log->stall_waits, sizeof(struct gpu_wait), STALL_WAITS_MAX, 1);
}

void job_log_done(struct job_log *log)
{
	ring_done(&log->jobs);
	ring_done(&log->display_events);
	ring_done(&log->stall_waits);
	while (log->ring_count > 0)
		free(log->rings[--log->ring_count]);
	while (log->display_count > 0)
		free(log->displays[--log->display_count]);
}

struct gpu_ring *job_log_ring(struct job_log *log, const char *gpu, const char *name)
{
	struct gpu_ring *ring;

	for (size_t i = 0; i < log->ring_count; i++)
		if (strcmp(log->rings[i]->name, name) == 0 && strcmp(log->rings[i]->gpu, gpu) == 0)
			return log->rings[i];
	ring = log->ring_count < GPU_RINGS_MAX ? calloc(1, sizeof(*ring)) : NULL;
	if (!ring)
		return NULL;
	text_copy(ring->gpu, sizeof(ring->gpu), gpu);
	text_copy(ring->name, sizeof(ring->name), name);
	metrics_set_unknown(ring->figures.values, JOB_METRICS);
	return log->rings[log->ring_count++] = ring;
}

struct display *job_log_display(struct job_log *log, const char *gpu, unsigned int crtc)
{
	struct display *display;

	for (size_t i = 0; i < log->display_count; i++)
		if (log->displays[i]->crtc == crtc && strcmp(log->displays[i]->gpu, gpu) == 0)
			return log->displays[i];
	display = log->display_count < DISPLAYS_MAX ? calloc(1, sizeof(*display)) : NULL;
	if (!display)
		return NULL;
	text_copy(display->gpu, sizeof(display->gpu), gpu);
	display->crtc = crtc;
	return log->displays[log->display_count++] = display;
}

void job_log_add(struct job_log *log, const struct job *job)
{
	const struct job *oldest = ring_oldest(&log->jobs);

	ring_push(&log->jobs, job, oldest && oldest->end_ns + JOB_RETENTION_NS > job->end_ns);
}

/* The counter goes on while the interrupt is off, so a gap still gives the right period. */
static void note_vblank(struct display *display, const struct display_event *event)
{
	uint64_t gap_ns = event->time_ns - display->vblank_ns, sorted_ns[PERIOD_READINGS];
	uint32_t refreshes = event->sequence - display->sequence;

	if (display->vblank_ns && refreshes > 0 && gap_ns < PERIOD_GAP_MAX_NS) {
		display->readings_ns[display->reading_count++ % PERIOD_READINGS] =
			gap_ns / refreshes;
		memcpy(sorted_ns, display->readings_ns, sizeof(sorted_ns));
		display->period_ns =
			median_ns(sorted_ns, MIN(display->reading_count, PERIOD_READINGS));
	}
	display->sequence = event->sequence;
	display->vblank_ns = event->time_ns;
}

void job_log_add_display_event(struct job_log *log, struct display *display,
			       const struct display_event *event)
{
	const struct display_event *oldest = ring_oldest(&log->display_events);

	if (!event->is_flip)
		note_vblank(display, event);
	ring_push(&log->display_events, event,
		  oldest && oldest->time_ns + JOB_RETENTION_NS > event->time_ns);
}
