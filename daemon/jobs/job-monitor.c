/* Receives single jobs and the queues' totals, and gives each to its ring and its process. */
#include "daemon/jobs/job-monitor.h"

#include "bpf/jobs/scheduler-link.h"
#include "common/util/loop.h"
#include "daemon/frames/frame-jobs.h"
#include "daemon/jobs/job-credit.h"
#include "daemon/jobs/job-figures.h"
#include "daemon/jobs/queues.h"

/* A job can outlast its process, but one that was cancelled never finishes. */
#define ORPHAN_JOBS_NS (60 * NS_PER_S)
/* A queue that has finished nothing for this long no longer holds up its process's frames. */
#define STUCK_QUEUE_NS (2 * NS_PER_S)

struct job_monitor {
	struct job_monitor_inputs in;
	struct scheduler_link link;
	struct job_probe *probe; /* NULL without the kernel probes */
	sd_event_source *source;
	struct job_queues queues;
	bool has_unfinished; /* some queue had, in this sample */
	uint64_t dropped_jobs, dropped_events;
	uint64_t loss_ns; /* when a loss of single jobs was last noticed */
	uint64_t read_ns; /* when the buffer was last read */

	uint64_t listed_ns; /* the read_ns that the running jobs go with */
	struct job *running;
	size_t running_count, running_capacity;
};

DEFINE_CLEANUP(struct job_monitor *, job_monitor_free)

static struct job_queue *queue_for(struct job_monitor *monitor, const struct queue_reading *reading)
{
	struct job_queue *queue = job_queues_find(&monitor->queues, reading->key);

	return queue ? queue : job_queues_add(&monitor->queues, &monitor->in.store->jobs, reading);
}

/* This can free an exited process, so it is not for list_running(), whose caller may hold one. */
static void watch_owner(const struct job_monitor *monitor, struct job_queue *queue)
{
	if (!queue->is_watched && queue->submitter.info.id.pid)
		store_watch_process(monitor->in.store, &queue->submitter.info, monotonic_ns());
	queue->is_watched = true;
}

static struct process *owner_of(const struct job_monitor *monitor, const struct job_queue *queue)
{
	return store_find_process(monitor->in.store, queue->submitter.info.id);
}

/* Returns NULL if the queue has no room. The process's name and owner can change after an exec. */
static struct job_queue *complete_job(struct job_monitor *monitor, struct job *job, uint64_t key)
{
	struct job_queue *queue = job_queues_find(&monitor->queues, key);
	struct queue_reading reading;
	const struct process *process;

	if (!queue && job_probe_read_queue(monitor->probe, key, &reading) == 0)
		queue = queue_for(monitor, &reading);
	if (!queue)
		return NULL;
	process = owner_of(monitor, queue);
	if (process)
		queue->submitter.info = process->info;
	job->submitter = queue->submitter;
	job->ring = queue->ring;
	return queue;
}

static void on_job(struct job *job, uint64_t key, struct ioctl_target ioctl, void *userdata)
{
	struct job_monitor *monitor = userdata;
	struct job_queue *queue = complete_job(monitor, job, key);
	struct process *process;

	if (!queue) {
		monitor->dropped_events++;
		return;
	}
	watch_owner(monitor, queue);
	process = owner_of(monitor, queue);
	if (job->ioctl_ns)
		job->ioctl = monitor->in.name_ioctl(monitor->in.userdata, ioctl);
	queue->last_queued_ns = MAX(queue->last_queued_ns, job->queued_ns);
	queue->last_end_ns = MAX(queue->last_end_ns, job->end_ns);
	queue->ring->has_overlap |= job->start_ns < queue->ring->last_end_ns;
	queue->ring->last_end_ns = job->end_ns;
	job_log_add(&monitor->in.store->jobs, job);
	if (process)
		frame_jobs_add(process, job);
}

static void on_display_event(struct display_event *event, const char *gpu, unsigned int crtc,
			     void *userdata)
{
	struct job_monitor *monitor = userdata;
	struct job_log *log = &monitor->in.store->jobs;
	struct display *display = job_log_display(log, gpu, crtc);

	event->display = display;
	if (display)
		job_log_add_display_event(log, display, event);
	else
		monitor->dropped_events++;
}

static void on_running(struct job *job, uint64_t key, struct ioctl_target ioctl, void *userdata)
{
	struct job_monitor *monitor = userdata;
	struct job_queue *queue = complete_job(monitor, job, key);

	if (queue && ARRAY_GROW(monitor->running, monitor->running_capacity,
				monitor->running_count + 1) == 0)
		monitor->running[monitor->running_count++] = *job;
}

static void catch_up(void *userdata, uint64_t until_ns)
{
	struct job_monitor *monitor = userdata;

	if (monitor->read_ns < until_ns)
		job_monitor_read_events(monitor);
}

/* The search is expensive, so one serves all the hitches and stalls of a batch. */
static const struct job *list_running(void *userdata, size_t *ret_count)
{
	struct job_monitor *monitor = userdata;

	if (monitor->listed_ns != monitor->read_ns) {
		monitor->listed_ns = monitor->read_ns;
		monitor->running_count = 0;
		job_probe_read_running(monitor->probe, on_running, monitor);
	}
	*ret_count = monitor->running_count;
	return monitor->running;
}

static void count_queue(struct job_monitor *monitor, struct job_queue *queue,
			const struct queue_reading *reading, uint64_t unfinished_ns)
{
	struct process *process = owner_of(monitor, queue);
	struct job_figures *all[] = { &queue->ring->figures,
				      process ? job_figures_of(process, queue->ring) : NULL };

	for (size_t i = 0; i < ARRAY_SIZE(all) && all[i]; i++) {
		job_figures_add(all[i], &queue->counted, &reading->totals);
		all[i]->unfinished_ns += unfinished_ns;
	}
	queue->counted = reading->totals;
	queue->has_unfinished = reading->has_unfinished;
	queue->running_since_ns = 0;
}

/* A process that found no room in the store is looked at as one that has exited. */
static bool is_over(const struct job_monitor *monitor, const struct job_queue *queue,
		    const struct queue_reading *reading)
{
	const struct process *process = owner_of(monitor, queue);
	uint64_t left_ns = process ? process->exited_ns : reading->end_ns;

	if (!queue->submitter.info.id.pid || (process && !process->last_sample))
		return false;
	if (process && !reading->has_unfinished)
		return true;
	return monotonic_ns() > left_ns + ORPHAN_JOBS_NS;
}

static bool on_queue(const struct queue_reading *reading, void *userdata)
{
	struct job_monitor *monitor = userdata;
	struct job_queue *queue = queue_for(monitor, reading);

	monitor->has_unfinished |= reading->has_unfinished;
	if (!queue) {
		monitor->dropped_jobs += reading->totals.count;
		return false;
	}
	watch_owner(monitor, queue);
	count_queue(monitor, queue, reading, 0);
	if (!is_over(monitor, queue, reading))
		return true;
	/* Its last jobs may have reached the buffer only now, and they need the queue. */
	job_monitor_read_events(monitor);
	job_queues_remove(&monitor->queues, job_queues_find(&monitor->queues, reading->key));
	return false;
}

static void note_running(struct job *job, uint64_t key, struct ioctl_target ioctl, void *userdata)
{
	struct job_queue *queue = complete_job(userdata, job, key);

	if (!queue)
		return;
	queue->running_since_ns = job->start_ns;
	queue->ring->has_overlap |= job->start_ns < queue->ring->last_end_ns;
}

/* A long job keeps its ring busy in each sample, not only in the one in which it ends. */
static void count_running(struct job_monitor *monitor)
{
	job_probe_read_running(monitor->probe, note_running, monitor);
	for (size_t i = 0; i < monitor->queues.count; i++) {
		struct job_queue *queue = &monitor->queues.items[i];
		uint64_t since_ns = queue->running_since_ns;
		struct queue_reading reading;

		/* The totals are read again, since a job may have ended during the search. */
		if ((queue->has_unfinished || since_ns) &&
		    job_probe_read_queue(monitor->probe, queue->key, &reading) == 0)
			count_queue(monitor, queue, &reading,
				    since_ns && since_ns >= reading.end_ns
					    ? monotonic_ns() - since_ns
					    : 0);
	}
}

void job_monitor_read(struct job_monitor *monitor)
{
	struct job_losses losses;
	struct store *store;

	if (!monitor)
		return;
	store = monitor->in.store;
	scheduler_link_follow(&monitor->link, monitor->in.root,
			      ioctl_probe_has(monitor->in.probe, FEATURE_JOBS)
				      ? ioctl_probe_skeleton(monitor->in.probe)
				      : NULL,
			      &store->sources[SOURCE_JOBS]);
	if (!monitor->probe)
		return;
	job_monitor_read_events(monitor);
	monitor->has_unfinished = false;
	job_probe_read_queues(monitor->probe, on_queue, monitor);
	if (monitor->has_unfinished)
		count_running(monitor);
	job_credit_add(store, job_figures_publish(store, monotonic_ns()));
	job_monitor_settle_all(monitor);
	losses = job_probe_losses(monitor->probe);
	store->losses[LOSS_JOBS] = losses.jobs + monitor->dropped_jobs;
	store->losses[LOSS_JOB_EVENTS] = losses.events + monitor->dropped_events;
}

void job_monitor_read_events(struct job_monitor *monitor)
{
	if (!monitor || !monitor->probe)
		return;
	monitor->read_ns = monotonic_ns();
	if (!job_probe_read_events(monitor->probe))
		monitor->loss_ns = monotonic_ns();
}

/* A queue's jobs finish in order, so all up to the latest in the log are known. */
static uint64_t complete_until_ns(const struct job_monitor *monitor, const struct job_queue *queue,
				  uint64_t now_ns)
{
	struct queue_reading reading;

	if (job_probe_read_queue(monitor->probe, queue->key, &reading) < 0 ||
	    (!reading.has_unfinished && reading.end_ns <= queue->last_end_ns))
		return now_ns;
	return MAX(queue->last_queued_ns, SUB_OR_ZERO(now_ns, STUCK_QUEUE_NS));
}

void job_monitor_settle_frames(struct job_monitor *monitor, struct process *process)
{
	uint64_t now_ns, complete_ns;

	if (!monitor || process->jobs.open_frame == process->rings.frames.end ||
	    !process->jobs.coverage)
		return;
	complete_ns = now_ns = monotonic_ns();
	for (size_t i = 0; i < monitor->queues.count; i++) {
		const struct job_queue *queue = &monitor->queues.items[i];
		uint64_t until_ns;

		if (!process_id_equal(queue->submitter.info.id, process->info.id))
			continue;
		until_ns = complete_until_ns(monitor, queue, now_ns);
		complete_ns = MIN(complete_ns, until_ns);
	}
	process->jobs.dropped_ns = MAX(process->jobs.dropped_ns, monitor->loss_ns);
	frame_jobs_settle(process, complete_ns);
}

void job_monitor_settle_all(struct job_monitor *monitor)
{
	for (size_t i = 0; monitor && i < monitor->in.store->process_count; i++)
		job_monitor_settle_frames(monitor, monitor->in.store->processes[i]);
}

static int on_readable(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
	job_monitor_read_events(userdata);
	return 0;
}

int job_monitor_new(sd_event *event, const struct job_monitor_inputs *inputs,
		    struct job_monitor **ret)
{
	_cleanup_(job_monitor_freep) struct job_monitor *monitor = calloc(1, sizeof(*monitor));
	const struct job_probe_options options = { on_job, on_display_event, monitor };
	int r = 0;

	if (!monitor)
		return -ENOMEM;
	monitor->in = *inputs;
	if (inputs->probe)
		r = job_probe_new(ioctl_probe_skeleton(inputs->probe), &options, &monitor->probe);
	if (r >= 0 && monitor->probe)
		r = event_buffer_new(event, job_probe_fd(monitor->probe), on_readable, monitor,
				     &monitor->source);
	if (r < 0)
		return r;
	if (monitor->probe)
		inputs->store->jobs.kernel = (struct job_source){ catch_up, list_running, monitor };
	*ret = take_ptr(monitor);
	return 0;
}

void job_monitor_free(struct job_monitor *monitor)
{
	if (!monitor)
		return;
	monitor->in.store->jobs.kernel = (struct job_source){ 0 };
	sd_event_source_disable_unref(monitor->source);
	scheduler_link_done(&monitor->link);
	job_probe_free(monitor->probe);
	job_queues_done(&monitor->queues);
	free(monitor->running);
	free(monitor);
}
