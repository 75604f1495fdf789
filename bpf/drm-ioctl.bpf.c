/* Times every call of drm_ioctl(). Programs that make none never run any of this. */
#include "bpf/sleepers.bpf.h"

#define DRM_IOCTL_TYPE 'd'

char LICENSE[] SEC("license") = "Dual MIT/GPL";

__u64 lost_calls;

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, IOCTL_ENTRIES_MAX);
	__type(key, struct ioctl_key);
	__type(value, struct ioctl_value);
} totals SEC(".maps");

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

static __always_inline __u64 latency_bucket(__u64 ns)
{
	__u64 us = ns / 1000, bucket = 0;

	for (; us > 0 && bucket < LATENCY_BUCKETS - 1; us >>= 1)
		bucket++;
	return bucket;
}

static __always_inline void count_call(const struct thread *thread, const struct call_run *call)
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

static __always_inline bool is_drm_command(unsigned int command)
{
	return (command >> 8 & 0xFF) == DRM_IOCTL_TYPE;
}

static __always_inline int enter(struct file *file, unsigned int command)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread *thread = is_drm_command(command) ? get_thread(task) : NULL;

	if (!thread)
		return 0;
	note_file(thread, (__u64)file);
	thread->entered_device = file->f_inode->i_rdev;
	thread->entered_number = command & 0xFF;
	thread->entered_cpu_ns = task->se.sum_exec_runtime;
	thread->entered_ns = bpf_ktime_get_ns();
	if (watches_sleepers && thread->pid && thread->pid != daemon_pid)
		watch_entry(thread);
	return 0;
}

static __always_inline int leave(struct file *file, unsigned int command, bool is_compat)
{
	struct call_run call = { .end_ns = bpf_ktime_get_ns(),
				 .count = 1,
				 .number = command & 0xFF };
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread *thread;

	if (!is_drm_command(command))
		return 0;
	thread = bpf_task_storage_get(&threads, task, NULL, 0);
	if (thread) {
		call.start_ns = thread->entered_ns;
		thread->entered_ns = 0;
	}
	/* It went on to drm_ioctl(), which has counted it. */
	if (is_compat && !call.start_ns)
		return 0;
	if (!thread || !call.start_ns || !thread->pid) {
		__sync_fetch_and_add(&lost_calls, 1);
		return 0;
	}
	/* The daemon's own queries must not look like work. */
	if (thread->pid == daemon_pid)
		return 0;
	watch_exit(thread);
	call.device = file->f_inode->i_rdev;
	call.busy_ns = call.lead_ns = call.end_ns - call.start_ns;
	/* The scheduler's figure moves only at ticks and switches, too coarsely for short calls. */
	call.cpu_ns = task->se.sum_exec_runtime - thread->entered_cpu_ns;
	if (call.busy_ns <= stall_threshold_ns || call.cpu_ns > call.busy_ns)
		call.cpu_ns = call.busy_ns;
	count_call(thread, &call);
	add_to_run(thread, &call, STALL_IOCTL);
	return 0;
}

SEC("fentry/drm_ioctl")
int BPF_PROG(drm_ioctl_enter, struct file *file, unsigned int command)
{
	return enter(file, command);
}

SEC("fexit/drm_ioctl")
int BPF_PROG(drm_ioctl_exit, struct file *file, unsigned int command)
{
	return leave(file, command, false);
}

/* A few of a 32-bit caller's ioctls are converted here, and never reach drm_ioctl(). */
SEC("fentry/drm_compat_ioctl")
int BPF_PROG(compat_ioctl_enter, struct file *file, unsigned int command)
{
	return enter(file, command);
}

SEC("fexit/drm_compat_ioctl")
int BPF_PROG(compat_ioctl_exit, struct file *file, unsigned int command)
{
	return leave(file, command, true);
}
