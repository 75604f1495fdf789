/* Times every call of drm_ioctl(). Programs that make none never run any of this. */
#include "bpf/common.bpf.h"
#include "bpf/drm-ioctl-shared.h"

#define DRM_IOCTL_TYPE 'd'
#define RECENT_FILES 4
/* Short calls are a stall only while they fill this fraction of the thread's time: 1 in 10. */
#define RUN_DILUTION_MAX 10

char LICENSE[] SEC("license") = "Dual MIT/GPL";

const volatile __u64 stall_threshold_ns;

__u64 lost_calls, lost_stalls;

/* One call, or several that are reported together. */
struct calls {
	__u64 start_ns, end_ns, busy_ns, cpu_ns;
	__u64 lead_ns; /* by how much the ioctl named here outweighs the others */
	__u32 count, device, number;
};

struct thread {
	__u64 entered_ns, entered_cpu_ns;
	__u64 start_boottime_ns;
	int global_tid; /* for which the ids below were worked out; exec can change it */
	__u32 pid, tid, own_tid;
	struct calls run;
	__u64 recent_files[RECENT_FILES];
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct thread);
} threads SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, IOCTL_ENTRIES_MAX);
	__type(key, struct ioctl_key);
	__type(value, struct ioctl_value);
} totals SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, STALL_BUFFER_BYTES);
} stalls SEC(".maps");

/* Leaves pid at 0 for a task outside the daemon's PID namespace. */
static __always_inline void identify(struct task_struct *task, struct thread *thread)
{
	thread->global_tid = task->pid;
	thread->start_boottime_ns = BPF_CORE_READ(task, group_leader, start_boottime);
	thread->own_tid = own_number(task);
	thread->tid = number_for_daemon(BPF_CORE_READ(task, thread_pid));
	thread->pid = process_for_daemon(task);
}

/* A descriptor that was inherited or passed shows only when it is first used. */
static __always_inline void note_file(struct thread *thread, __u64 file)
{
	for (int i = 0; i < RECENT_FILES; i++)
		if (thread->recent_files[i] == file)
			return;
	for (int i = RECENT_FILES - 1; i > 0; i--)
		thread->recent_files[i] = thread->recent_files[i - 1];
	thread->recent_files[0] = file;
	note_change(thread->pid);
}

static __always_inline struct ioctl_key key_of(const struct thread *thread,
					       const struct calls *calls)
{
	return (struct ioctl_key){
		.start_boottime_ns = thread->start_boottime_ns,
		.pid = thread->pid,
		.device = calls->device,
		.number = calls->number,
	};
}

static __always_inline __u64 latency_bucket(__u64 ns)
{
	__u64 us = ns / 1000, bucket = 0;

	for (; us > 0 && bucket < LATENCY_BUCKETS - 1; us >>= 1)
		bucket++;
	return bucket;
}

static __always_inline void count_call(const struct thread *thread, const struct calls *call)
{
	struct ioctl_key key = key_of(thread, call);
	struct ioctl_value *value = bpf_map_lookup_elem(&totals, &key);
	__u64 seen;

	if (!value) {
		struct ioctl_value fresh = { 0 };

		describe_caller(&fresh.caller);
		bpf_map_update_elem(&totals, &key, &fresh, BPF_NOEXIST);
		value = bpf_map_lookup_elem(&totals, &key);
	}
	if (!value) {
		__sync_fetch_and_add(&lost_calls, 1);
		return;
	}
	__sync_fetch_and_add(&value->total_ns, call->busy_ns);
	seen = value->max_ns;
	for (int tries = 0; tries < 3 && seen < call->busy_ns; tries++)
		seen = __sync_val_compare_and_swap(&value->max_ns, seen, call->busy_ns);
	__sync_fetch_and_add(&value->histogram[latency_bucket(call->busy_ns)], 1);
}

static __always_inline void report_stall(const struct thread *thread, const struct calls *calls)
{
	struct stall_event *event = bpf_ringbuf_reserve(&stalls, sizeof(*event), 0);

	if (!event) {
		__sync_fetch_and_add(&lost_stalls, 1);
		return;
	}
	event->key = key_of(thread, calls);
	describe_caller(&event->caller);
	event->start_ns = calls->start_ns;
	event->end_ns = calls->end_ns;
	event->busy_ns = calls->busy_ns;
	event->cpu_ns = calls->cpu_ns;
	event->calls = calls->count;
	event->tid = thread->tid;
	event->own_tid = thread->own_tid;
	event->unused = 0;
	bpf_ringbuf_submit(event, 0);
}

/* A long call begins a run of its own, so that it is never blurred with short ones. */
static __always_inline bool continues(const struct calls *run, const struct calls *call)
{
	return run->count > 0 && call->busy_ns <= stall_threshold_ns &&
	       call->start_ns - run->end_ns <= stall_threshold_ns &&
	       call->start_ns - run->start_ns <= RUN_DILUTION_MAX * stall_threshold_ns;
}

static __always_inline void extend(struct calls *run, const struct calls *call)
{
	run->end_ns = call->end_ns;
	run->busy_ns += call->busy_ns;
	run->cpu_ns += call->cpu_ns;
	run->count++;

	/* A majority vote by time: an ioctl that fills over half the run ends up naming it. */
	if (run->device == call->device && run->number == call->number) {
		run->lead_ns += call->busy_ns;
	} else if (run->lead_ns >= call->busy_ns) {
		run->lead_ns -= call->busy_ns;
	} else {
		run->lead_ns = call->busy_ns - run->lead_ns;
		run->device = call->device;
		run->number = call->number;
	}
}

static __always_inline bool is_drm_command(unsigned int command)
{
	return (command >> 8 & 0xFF) == DRM_IOCTL_TYPE;
}

SEC("fentry/drm_ioctl")
int BPF_PROG(drm_ioctl_enter, struct file *file, unsigned int command)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread *thread;

	if (!is_drm_command(command))
		return 0;
	thread = bpf_task_storage_get(&threads, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
	if (!thread)
		return 0;
	if (thread->global_tid != task->pid)
		identify(task, thread);
	note_file(thread, (__u64)file);
	thread->entered_cpu_ns = task->se.sum_exec_runtime;
	thread->entered_ns = bpf_ktime_get_ns();
	return 0;
}

SEC("fexit/drm_ioctl")
int BPF_PROG(drm_ioctl_exit, struct file *file, unsigned int command)
{
	struct calls call = { .end_ns = bpf_ktime_get_ns(), .count = 1, .number = command & 0xFF };
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread *thread;

	if (!is_drm_command(command))
		return 0;
	thread = bpf_task_storage_get(&threads, task, NULL, 0);
	if (!thread || !thread->entered_ns || !thread->pid) {
		__sync_fetch_and_add(&lost_calls, 1);
		return 0;
	}
	/* The daemon's own queries must not look like work. */
	if (thread->pid == daemon_pid)
		return 0;
	call.device = file->f_inode->i_rdev;
	call.start_ns = thread->entered_ns;
	call.busy_ns = call.lead_ns = call.end_ns - call.start_ns;
	/* The scheduler's figure moves only at ticks and switches, too coarsely for short calls. */
	call.cpu_ns = task->se.sum_exec_runtime - thread->entered_cpu_ns;
	if (call.busy_ns <= stall_threshold_ns || call.cpu_ns > call.busy_ns)
		call.cpu_ns = call.busy_ns;
	thread->entered_ns = 0;

	count_call(thread, &call);
	if (continues(&thread->run, &call))
		extend(&thread->run, &call);
	else
		thread->run = call;
	if (thread->run.busy_ns > stall_threshold_ns) {
		report_stall(thread, &thread->run);
		thread->run.count = 0;
	}
	return 0;
}
