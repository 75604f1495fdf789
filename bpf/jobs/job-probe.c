/* Turns the kernel's records of jobs, queues and displays into the daemon's structs. */
#include "bpf/jobs/job-probe.h"

#include <bpf/bpf.h>
#include <string.h>

#include "bpf/jobs/records.h"
#include "bpf/loading.h"
#include "bpf/probes.skel.h"
#include "common/util/clock.h"
#include "common/util/text.h"

#define FENCE_WAIT_MIN_NS NS_PER_MS

struct job_probe {
	struct job_probe_options options;
	struct probes_bpf *skeleton;
	struct ring_buffer *events;
	uint64_t lost; /* jobs and events, when the buffer was last read */
};

static struct submitter submitter_of(const struct event_process *process)
{
	struct submitter submitter = { .info.uid = UID_UNKNOWN, .is_kernel = process->is_kernel };

	if (process->pid)
		submitter.info =
			process_of(process->pid, process->start_boottime_ns, &process->caller);
	return submitter;
}

static void report_job(const struct job_record *record, uint64_t start_ns, uint64_t end_ns,
		       job_fn *on_job, void *userdata)
{
	struct job job = {
		.id = record->id,
		.tid = (pid_t)record->tid,
		.is_memory_move = record->is_memory_move,
		.ioctl_ns = record->ioctl_ns,
		.queued_ns = record->queued_ns,
		.scheduled_ns = record->scheduled_ns,
		.start_ns = start_ns,
		.end_ns = end_ns,
		.depends_on = record->dependency.job,
	};

	/* Before Linux 6.17 a fence that has signalled is traced too, and the job goes on at once.
	 */
	if (!job.depends_on &&
	    record->dependency.until_ns > record->dependency.since_ns + FENCE_WAIT_MIN_NS)
		job.fence_ns = record->dependency.until_ns;
	on_job(&job, record->queue,
	       (struct ioctl_target){ user_dev(record->ioctl_device), record->ioctl_number },
	       userdata);
}

static void report_display_event(const struct job_probe *probe, const struct display_record *record)
{
	struct display_event event = {
		.is_flip = record->kind == EVENT_FLIP,
		.sequence = record->sequence,
		.time_ns = record->time_ns,
		.requested_ns = record->request.time_ns,
		.submitter = submitter_of(&record->request.process),
	};
	char gpu[GPU_ID_SIZE];

	text_copy(gpu, sizeof(gpu), record->device);
	probe->options.on_display_event(&event, gpu, record->crtc, probe->options.userdata);
}

static int on_event(void *userdata, void *data, size_t size)
{
	const struct job_probe *probe = userdata;
	const struct job_event *event = data;

	if (event->kind == EVENT_JOB)
		report_job(&event->job, event->start_ns, event->end_ns, probe->options.on_job,
			   probe->options.userdata);
	else
		report_display_event(probe, data);
	return 0;
}

int job_probe_new(struct probes_bpf *skeleton, const struct job_probe_options *options,
		  struct job_probe **ret)
{
	*ret = malloc(sizeof(**ret));
	if (!*ret)
		return -ENOMEM;
	**ret = (struct job_probe){ .options = *options, .skeleton = skeleton };
	return 0;
}

void job_probe_free(struct job_probe *probe)
{
	if (probe)
		ring_buffer__free(probe->events);
	free(probe);
}

int job_probe_fd(const struct job_probe *probe)
{
	return bpf_map__fd(probe->skeleton->maps.job_events);
}

bool job_probe_read_events(struct job_probe *probe)
{
	uint64_t lost_before = probe->lost;

	if (!probe->events && probe->skeleton->bss->has_job_events)
		probe->events = ring_buffer__new(job_probe_fd(probe), on_event, probe, NULL);
	if (probe->events)
		ring_buffer__consume(probe->events);
	probe->lost = probe->skeleton->bss->lost_jobs + probe->skeleton->bss->lost_job_events;
	return probe->lost == lost_before;
}

static struct queue_reading reading_of(uint64_t key, const struct queue_value *value)
{
	struct queue_reading queue = {
		.key = key,
		.submitter = submitter_of(&value->process),
		.totals = { value->finished_count, value->queued_ns, value->running_ns },
		.end_ns = value->end_ns,
		.has_unfinished = value->queued_count != value->finished_count,
	};

	text_copy(queue.gpu, sizeof(queue.gpu), value->device);
	text_copy(queue.ring, sizeof(queue.ring), value->ring);
	return queue;
}

int job_probe_read_queue(const struct job_probe *probe, uint64_t key, struct queue_reading *ret)
{
	struct queue_value value;
	int r = bpf_map_lookup_elem(bpf_map__fd(probe->skeleton->maps.job_queues), &key, &value);

	if (r == 0)
		*ret = reading_of(key, &value);
	return r;
}

struct queue_walk {
	queue_fn *on_queue;
	void *userdata;
};

static bool visit_queue(const void *key, const void *value, void *userdata)
{
	const struct queue_walk *walk = userdata;
	struct queue_reading queue = reading_of(*(const __u64 *)key, value);

	return walk->on_queue(&queue, walk->userdata);
}

int job_probe_read_queues(const struct job_probe *probe, queue_fn *on_queue, void *userdata)
{
	struct queue_walk walk = { on_queue, userdata };

	if (!probe->skeleton->bss->last_job_id)
		return 0;
	return walk_map(probe->skeleton->maps.job_queues, visit_queue, &walk);
}

/* For each scheduler, the job that it handed to the hardware first. */
struct running_jobs {
	const struct job_probe *probe;
	struct running_job {
		struct unfinished_job entry;
		uint64_t start_ns;
	} * items;
	size_t count, capacity;
};

static bool visit_unfinished(const void *key, const void *value, void *userdata)
{
	struct running_jobs *running = userdata;
	const struct unfinished_job *entry = value;
	struct scheduler_value last = { 0 };
	struct queue_reading queue;
	size_t i = 0;

	if (job_probe_read_queue(running->probe, entry->job.queue, &queue) == -ENOENT)
		return false;
	if (!entry->job.scheduled_ns)
		return true;
	bpf_map_lookup_elem(bpf_map__fd(running->probe->skeleton->maps.schedulers),
			    &entry->scheduler, &last);
	/* It has just finished, or a reset dropped it. Its key may be another job's by now. */
	if (last.scheduled_ns >= entry->job.scheduled_ns)
		return true;
	while (i < running->count && running->items[i].entry.scheduler != entry->scheduler)
		i++;
	if (i == running->count && ARRAY_GROW(running->items, running->capacity, i + 1) == 0)
		running->count++;
	else if (i == running->count ||
		 running->items[i].entry.job.scheduled_ns < entry->job.scheduled_ns)
		return true;
	running->items[i] =
		(struct running_job){ *entry, MAX(entry->job.scheduled_ns, last.end_ns) };
	return true;
}

void job_probe_read_running(const struct job_probe *probe, job_fn *on_job, void *userdata)
{
	struct running_jobs running = { .probe = probe };
	uint64_t now_ns;

	walk_map(probe->skeleton->maps.unfinished_jobs, visit_unfinished, &running);
	now_ns = monotonic_ns();
	for (size_t i = 0; i < running.count; i++)
		report_job(&running.items[i].entry.job, running.items[i].start_ns, now_ns, on_job,
			   userdata);
	free(running.items);
}

struct job_losses job_probe_losses(const struct job_probe *probe)
{
	const struct probes_bpf *skeleton = probe->skeleton;

	return (struct job_losses){
		.jobs = skeleton->bss->lost_jobs + skipped_runs(skeleton->progs.job_queued) +
			skipped_runs(skeleton->progs.job_finished),
		.events = skeleton->bss->lost_job_events,
	};
}
