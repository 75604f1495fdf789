/* Counts and times an ioctl, whichever kind of probe saw it begin and end. */
#pragma once

#include "bpf/sleepers.bpf.h"

/* NOLINTNEXTLINE(misc-definitions-in-headers) */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, IOCTL_ENTRIES_MAX);
	__type(key, struct ioctl_key);
	__type(value, struct ioctl_value);
} totals __weak SEC(".maps");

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

VERIFIED_ONCE int count_call(const struct thread *thread, const struct call_run *call)
{
	struct ioctl_value *value;
	struct ioctl_key key;
	__u64 seen;

	if (!thread || !call)
		return 0;
	key = key_of(thread, call);
	value = bpf_map_lookup_elem(&totals, &key);
	if (!value) {
		struct ioctl_value fresh = { 0 };

		describe_caller(&fresh.caller);
		bpf_map_update_elem(&totals, &key, &fresh, BPF_NOEXIST);
		value = bpf_map_lookup_elem(&totals, &key);
	}
	if (!value) {
		__sync_fetch_and_add(&lost_calls, 1);
		return 0;
	}
	__sync_fetch_and_add(&value->total_ns, call->busy_ns);
	seen = value->max_ns;
	for (int tries = 0; tries < 3 && seen < call->busy_ns; tries++)
		seen = __sync_val_compare_and_swap(&value->max_ns, seen, call->busy_ns);
	__sync_fetch_and_add(&value->histogram[latency_bucket(call->busy_ns)], 1);
	if (thread->waits.is_idle)
		__sync_fetch_and_add(&value->idle_count, 1);
	return 0;
}

/* Returns whether the thread's kernel stack is wanted if it sleeps for long. */
static __always_inline bool begin_ioctl(struct thread *thread, struct file *file, __u32 device,
					__u32 number)
{
	note_file(thread, (__u64)file);
	thread->is_moving_memory = false;
	thread->entered_device = device;
	thread->entered_number = number;
	thread->entered_cpu_ns = bpf_get_current_task_btf()->se.sum_exec_runtime;
	thread->entered_ns = bpf_ktime_get_ns();
	idle_waits_begin(&thread->waits, device, number, thread->entered_ns);
	return watches_sleepers && thread->pid && thread->pid != daemon_pid &&
	       !thread->waits.is_idle;
}

static __always_inline void end_ioctl(struct thread *thread)
{
	struct call_run call = { .start_ns = thread->entered_ns,
				 .end_ns = bpf_ktime_get_ns(),
				 .count = 1,
				 .device = thread->entered_device,
				 .number = thread->entered_number };

	thread->entered_ns = 0;
	thread->is_moving_memory = false;
	if (!call.start_ns || !thread->pid) {
		__sync_fetch_and_add(&lost_calls, 1);
		return;
	}
	/* The daemon's own queries must not look like work. */
	if (thread->pid == daemon_pid)
		return;
	watch_exit(thread);
	call.busy_ns = call.lead_ns = call.end_ns - call.start_ns;
	/* The scheduler's figure moves only at ticks and switches, too coarsely for short calls. */
	call.cpu_ns = bpf_get_current_task_btf()->se.sum_exec_runtime - thread->entered_cpu_ns;
	if (call.busy_ns <= stall_threshold_ns || call.cpu_ns > call.busy_ns)
		call.cpu_ns = call.busy_ns;
	thread->waits.waited_ns += call.busy_ns;
	add_to_run(thread, &call, STALL_IOCTL);
	count_call(thread, &call);
}
