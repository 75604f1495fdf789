/*
 * Follows each job through the kernel's GPU scheduler. The tracepoints have had two sets of names
 * with the same arguments, so the daemon chooses where these programs attach.
 */
#include "bpf/jobs/events.bpf.h"

__u32 scheduler_offsets[SCHEDULER_FIELDS];
__u64 last_job_id, lost_jobs;

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, UNFINISHED_JOBS_MAX);
	__type(key, __u64);
	__type(value, struct unfinished_job);
} unfinished_jobs SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, JOB_QUEUES_MAX);
	__type(key, __u64);
	__type(value, struct queue_value);
} job_queues SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, SCHEDULERS_MAX);
	__type(key, __u64);
	__type(value, struct scheduler_value);
} schedulers SEC(".maps");

union ring_name {
	char text[RING_NAME_SIZE];
	__u64 words[RING_NAME_SIZE / sizeof(__u64)];
};

static __always_inline __u64 read_pointer(__u64 base, enum scheduler_field field)
{
	__u64 pointer = 0;

	bpf_probe_read_kernel(&pointer, sizeof(pointer), (void *)(base + scheduler_offsets[field]));
	return pointer;
}

static __always_inline __u64 mix(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * 0x9E3779B97F4A7C15;
	return hash ^ hash >> 32;
}

/*
 * A ring is known by its device and name, not by its scheduler's address: some drivers make a
 * scheduler for each context, and the next one can get the same address.
 */
static __always_inline struct queue_value *find_queue(const struct thread *thread, __u64 scheduler,
						      __u64 *ret_key)
{
	__u64 device = read_pointer(scheduler, FIELD_SCHEDULER_DEVICE);
	struct event_process process = identify(thread);
	__u64 key =
		mix(mix(device, process.start_boottime_ns), process.pid * 2 + process.is_kernel);
	struct queue_value *queue, fresh;
	union ring_name name = { 0 };

	bpf_probe_read_kernel_str(name.text, sizeof(name),
				  (void *)read_pointer(scheduler, FIELD_SCHEDULER_NAME));
	for (__u32 i = 0; i < sizeof(name) / sizeof(__u64); i++)
		key = mix(key, name.words[i]);
	*ret_key = key;
	queue = bpf_map_lookup_elem(&job_queues, ret_key);
	if (queue)
		return queue;
	fresh = (struct queue_value){ .process = process };
	describe_caller(&fresh.process.caller);
	__builtin_memcpy(fresh.ring, name.text, sizeof(name));
	read_device_name(fresh.device, (void *)device);
	bpf_map_update_elem(&job_queues, ret_key, &fresh, BPF_NOEXIST);
	return bpf_map_lookup_elem(&job_queues, ret_key);
}

/* Only this one runs in the thread that submits the job. */
SEC("raw_tp")
int BPF_PROG(job_queued, __u64 job)
{
	const struct thread *thread = get_thread(bpf_get_current_task_btf());
	__u64 fence = read_pointer(job, FIELD_JOB_FENCE);
	struct unfinished_job entry = {
		.job.id = __sync_fetch_and_add(&last_job_id, 1) + 1,
		.job.queued_ns = bpf_ktime_get_ns(),
		.scheduler = read_pointer(job, FIELD_JOB_SCHEDULER),
	};
	struct queue_value *queue = find_queue(thread, entry.scheduler, &entry.job.queue);

	if (thread) {
		entry.job.tid = thread->tid;
		entry.job.ioctl_ns = thread->entered_ns;
		entry.job.ioctl_device = thread->entered_device;
		entry.job.ioctl_number = thread->entered_number;
		entry.job.is_memory_move = thread->is_moving_memory;
	}
	/* A job that was cancelled has no more tracepoints, so its entry may still be there. */
	if (queue && bpf_map_update_elem(&unfinished_jobs, &fence, &entry, BPF_ANY) == 0) {
		__sync_fetch_and_add(&queue->queued_count, 1);
		return 0;
	}
	bpf_map_delete_elem(&unfinished_jobs, &fence);
	__sync_fetch_and_add(&lost_jobs, 1);
	return 0;
}

static __always_inline struct unfinished_job *find_job(__u64 fence)
{
	return bpf_map_lookup_elem(&unfinished_jobs, &fence);
}

/* The scheduler takes a job's dependencies one by one, so each lasts until the next event. */
static __always_inline void end_dependency(struct unfinished_job *entry, __u64 now_ns)
{
	struct job_dependency *longest = &entry->job.dependency, *latest = &entry->awaited;

	latest->until_ns = now_ns;
	if (latest->since_ns && now_ns - latest->since_ns >= longest->until_ns - longest->since_ns)
		*longest = *latest;
}

SEC("raw_tp")
int BPF_PROG(job_blocked, __u64 job, __u64 fence)
{
	struct unfinished_job *entry = find_job(read_pointer(job, FIELD_JOB_FENCE));
	const struct unfinished_job *other;
	__u64 now_ns = bpf_ktime_get_ns();

	if (!entry)
		return 0;
	other = find_job(fence - scheduler_offsets[FIELD_FENCE_FINISHED]);
	if (!other)
		other = find_job(fence - scheduler_offsets[FIELD_FENCE_SCHEDULED]);
	end_dependency(entry, now_ns);
	entry->awaited = (struct job_dependency){ other ? other->job.id : 0, now_ns, now_ns };
	return 0;
}

SEC("raw_tp")
int BPF_PROG(job_scheduled, __u64 job)
{
	struct unfinished_job *entry = find_job(read_pointer(job, FIELD_JOB_FENCE));

	if (entry) {
		entry->job.scheduled_ns = bpf_ktime_get_ns();
		end_dependency(entry, entry->job.scheduled_ns);
	}
	return 0;
}

/* The hardware holds several jobs and runs them in order, so one starts when the last has ended. */
static __always_inline __u64 start_of(const struct unfinished_job *entry, __u64 end_ns)
{
	struct scheduler_value own = { entry->job.scheduled_ns, end_ns };
	struct scheduler_value *last = bpf_map_lookup_elem(&schedulers, &entry->scheduler);
	__u64 start_ns = own.scheduled_ns;

	if (!last) {
		bpf_map_update_elem(&schedulers, &entry->scheduler, &own, BPF_ANY);
		return start_ns;
	}
	if (last->end_ns > start_ns)
		start_ns = last->end_ns < end_ns ? last->end_ns : end_ns;
	*last = own;
	return start_ns;
}

/* This mostly runs in the GPU's interrupt. */
SEC("raw_tp")
int BPF_PROG(job_finished, __u64 fence)
{
	struct unfinished_job *entry = find_job(fence);
	struct job_event event = { .kind = EVENT_JOB };
	struct queue_value *queue;
	__u64 key = fence;

	if (!entry)
		return 0;
	event.end_ns = bpf_ktime_get_ns();
	if (!entry->job.scheduled_ns)
		entry->job.scheduled_ns = event.end_ns;
	event.job = entry->job;
	event.start_ns = start_of(entry, event.end_ns);
	bpf_map_delete_elem(&unfinished_jobs, &key);
	queue = bpf_map_lookup_elem(&job_queues, &event.job.queue);
	if (!queue) {
		__sync_fetch_and_add(&lost_jobs, 1);
		return 0;
	}
	/* The count comes last: whoever reads it finds the rest, and the event in the buffer. */
	queue->end_ns = event.end_ns;
	send_event(&event, sizeof(event));
	__sync_fetch_and_add(&queue->queued_ns, event.start_ns - event.job.queued_ns);
	__sync_fetch_and_add(&queue->running_ns, event.end_ns - event.start_ns);
	__sync_fetch_and_add(&queue->finished_count, 1);
	return 0;
}
