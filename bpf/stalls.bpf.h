/* What is kept for each thread, and how its waits become stall events. */
#pragma once

#include "bpf/common.bpf.h"
#include "bpf/idle-waits.bpf.h"
#include "bpf/waiters.bpf.h"

#define RECENT_FILES 4
/* Short calls are a stall only while they fill this fraction of the thread's time: 1 in 10. */
#define RUN_SPAN_TO_BUSY_MAX 10
#define GAP_TO_TINY_CALL 3
/* A kprobe's breakpoint counts as an NMI, in which the buffer's lock is only tried. */
#define RESERVE_TRIES 4

/* One call, or several that are reported together. */
struct call_run {
	__u64 start_ns, end_ns, busy_ns, cpu_ns;
	__u64 lead_ns; /* by how much the call named here outweighs the others */
	__u32 count, device, number, unused;
};

/* The thread's latest ioctl on a vendor's node. */
struct vendor_call {
	__u64 system_call; /* from system_call_of() */
	__u32 function;
	bool is_open; /* its return has not been seen */
};

struct thread {
	__u64 entered_ns, entered_cpu_ns; /* of the ioctl that it is in, or 0 */
	__u32 entered_device, entered_number;
	bool is_moving_memory; /* it is inside a driver's function that moves a buffer */
	__u64 start_boottime_ns;
	int global_tid; /* for which the ids below were worked out; exec can change it */
	__u32 pid, tid, own_tid;
	struct call_run ioctls, fence_waits; /* the current run of each */
	__u64 recent_files[RECENT_FILES];
	struct vendor_call vendor;
	struct idle_waits waits;

	__u64 fence_ns;                         /* when it began to wait for a fence, or 0 */
	__u64 poll_ns, poll_table, poll_sleeps; /* the same for a poll() of one */
	__u64 stack_start_ns, stack_wait_ns;    /* of the call and wait that `stack` is from */
	struct stack_addresses stack;
};

/* NOLINTBEGIN(misc-definitions-in-headers) */
const volatile __u64 stall_threshold_ns __weak;
/* A gap this short between two calls is the cost of leaving and entering the kernel. */
const volatile __u64 back_to_back_ns __weak;

__u64 lost_calls __weak, lost_stalls __weak;

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct thread);
} threads __weak SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, STALL_BUFFER_BYTES);
} stalls __weak SEC(".maps");
/* NOLINTEND(misc-definitions-in-headers) */

/* A value that stays the same throughout one system call, and differs for another kind of call. */
static __always_inline __u64 system_call_of(struct task_struct *task)
{
	struct pt_regs___x86 *x86 = (void *)bpf_task_pt_regs(task);
	struct pt_regs___arm64 *arm64 = (void *)x86;

	if (bpf_core_field_exists(arm64->syscallno))
		return (__u64)BPF_CORE_READ(arm64, syscallno) << 32 ^ BPF_CORE_READ(arm64, regs[1]);
	/* A 32-bit caller has the ioctl's command in cx. */
	return BPF_CORE_READ(x86, orig_ax) << 32 ^ BPF_CORE_READ(x86, si) ^ BPF_CORE_READ(x86, cx);
}

/* The kernel can skip a kprobe. A thread that has moved on since is not left inside its ioctl. */
static __always_inline void check_vendor_call(struct thread *thread, struct task_struct *task)
{
	if (!thread->vendor.is_open || thread->vendor.system_call == system_call_of(task))
		return;
	thread->vendor.is_open = false;
	thread->entered_ns = 0;
	__sync_fetch_and_add(&lost_calls, 1);
}

/* Its pid stays 0 for a task outside the daemon's PID namespace. */
static __always_inline struct thread *get_thread(struct task_struct *task)
{
	struct thread *thread =
		bpf_task_storage_get(&threads, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (!thread)
		return NULL;
	check_vendor_call(thread, task);
	if (thread->global_tid == task->pid)
		return thread;
	thread->global_tid = task->pid;
	thread->start_boottime_ns = BPF_CORE_READ(task, group_leader, start_boottime);
	thread->own_tid = tid_in_own_namespace(task);
	thread->tid = id_in_daemon_namespace(BPF_CORE_READ(task, thread_pid));
	thread->pid = pid_in_daemon_namespace(task);
	return thread;
}

static __always_inline struct ioctl_key key_of(const struct thread *thread,
					       const struct call_run *calls)
{
	return (struct ioctl_key){
		.start_boottime_ns = thread->start_boottime_ns,
		.pid = thread->pid,
		.device = calls->device,
		.number = calls->number,
	};
}

static __always_inline void describe_stall(struct stall_event *event, const struct thread *thread,
					   const struct call_run *calls)
{
	event->key = key_of(thread, calls);
	describe_caller(&event->caller);
	event->start_ns = calls->start_ns;
	event->end_ns = calls->end_ns;
	event->busy_ns = calls->busy_ns;
	event->cpu_ns = calls->cpu_ns;
	event->calls = calls->count;
	event->tid = thread->tid;
	event->own_tid = thread->own_tid;
	bpf_get_current_comm(event->thread_name, sizeof(event->thread_name));
	if (thread->stack_start_ns >= calls->start_ns)
		event->stack = thread->stack;
	else
		event->stack.frames[0] = 0;
}

/* Returns false if it was left out, because no drawing thread was blocked when it ended. */
VERIFIED_ONCE int report_stall(const struct thread *thread, const struct call_run *calls,
			       int origin, int only_if_awaited)
{
	struct thread_list waiters = { 0 };

	if (!thread || !calls)
		return false;
	if (finds_waiters && !find_waiters(thread->pid, thread->own_tid, &waiters) &&
	    only_if_awaited)
		return false;
	for (int tries = 0; tries < RESERVE_TRIES; tries++) {
		struct stall_event *event = bpf_ringbuf_reserve(&stalls, sizeof(*event), 0);

		if (!event)
			continue;
		describe_stall(event, thread, calls);
		event->origin = origin;
		event->waiters = waiters;
		bpf_ringbuf_submit(event, 0);
		return true;
	}
	__sync_fetch_and_add(&lost_stalls, 1);
	return true;
}

/* An idle wait is a stall only if it is unusually long, and a frame may have waited for it. */
VERIFIED_ONCE int report_unless_idle(struct thread *thread, const struct call_run *calls)
{
	const struct thread_list *drawers;
	struct idle_waits *waits;
	__u64 long_ns;
	__u32 pid;

	if (!thread || !calls)
		return 0;
	pid = thread->pid;
	drawers = bpf_map_lookup_elem(&drawing, &pid);
	waits = &thread->waits;
	long_ns = 2 * (drawers ? waits->usual_ns : waits->longest_ns);
	if (thread->tid == pid || (drawers && is_listed(drawers, thread->own_tid)))
		*waits = (struct idle_waits){ 0 };
	else
		idle_waits_add(waits, calls->device, calls->number, calls->start_ns, calls->end_ns);
	if ((!waits->is_idle || calls->busy_ns > long_ns) &&
	    report_stall(thread, calls, STALL_IOCTL, waits->is_idle && drawers))
		waits->is_idle = false;
	return 0;
}

/* A long call begins a run of its own, so that it is never merged with short ones. */
static __always_inline bool continues(const struct call_run *run, const struct call_run *call)
{
	return run->count > 0 && call->busy_ns <= stall_threshold_ns &&
	       call->start_ns - run->end_ns <= stall_threshold_ns &&
	       call->start_ns - run->start_ns <= RUN_SPAN_TO_BUSY_MAX * stall_threshold_ns;
}

/* The part of a gap that is system call overhead. A tiny call's length shows a slower machine. */
static __always_inline __u64 overhead_in(__u64 gap_ns, const struct call_run *call)
{
	__u64 limit_ns = back_to_back_ns;

	if (call->busy_ns <= back_to_back_ns && GAP_TO_TINY_CALL * call->busy_ns > limit_ns)
		limit_ns = GAP_TO_TINY_CALL * call->busy_ns;
	return gap_ns <= limit_ns ? gap_ns : gap_ns <= 2 * limit_ns ? limit_ns : 0;
}

static __always_inline void extend(struct call_run *run, const struct call_run *call)
{
	__u64 gap_ns = overhead_in(call->start_ns - run->end_ns, call);

	run->end_ns = call->end_ns;
	run->busy_ns += call->busy_ns + gap_ns;
	run->cpu_ns += call->cpu_ns + gap_ns;
	run->count++;

	/* A majority vote by time: a call that fills over half the run ends up naming it. */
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

static __always_inline void add_to_run(struct thread *thread, const struct call_run *call,
				       enum stall_origin origin)
{
	struct call_run *run = origin == STALL_IOCTL ? &thread->ioctls : &thread->fence_waits;

	if (continues(run, call))
		extend(run, call);
	else
		*run = *call;
	if (run->busy_ns <= stall_threshold_ns)
		return;
	if (origin == STALL_IOCTL)
		report_unless_idle(thread, run);
	else
		report_stall(thread, run, origin, false);
	run->count = 0;
}
