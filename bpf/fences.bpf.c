/* Times waits for dma-fences. Programs that share no buffer with a device never run any of this. */
#include "bpf/stalls.bpf.h"

static __always_inline struct thread *user_thread(void)
{
	struct thread *thread = is_kernel_thread() ? NULL : get_thread(bpf_get_current_task_btf());

	return thread && thread->pid && thread->pid != daemon_pid ? thread : NULL;
}

/* A wait inside an ioctl counts as the ioctl's time, and the longest gives its kernel stack. */
static __always_inline void end_wait(void *context, struct thread *thread, __u64 start_ns,
				     enum fence_wait how)
{
	struct call_run call = { .start_ns = start_ns, .end_ns = bpf_ktime_get_ns(), .count = 1 };
	__u64 outer_ns = thread->entered_ns ? thread->entered_ns : start_ns;

	call.number = how;
	call.busy_ns = call.lead_ns = call.end_ns - start_ns;
	if (call.busy_ns > stall_threshold_ns / 2 &&
	    (thread->stack_start_ns != outer_ns || call.busy_ns > thread->stack_wait_ns)) {
		bpf_get_stack(context, &thread->stack, sizeof(thread->stack), 0);
		thread->stack_start_ns = outer_ns;
		thread->stack_wait_ns = call.busy_ns;
	}
	if (!thread->entered_ns)
		add_to_run(thread, &call, STALL_FENCE);
}

SEC("tp_btf/dma_fence_wait_start")
int BPF_PROG(fence_wait_start)
{
	struct thread *thread = user_thread();

	if (thread)
		thread->fence_ns = bpf_ktime_get_ns();
	return 0;
}

SEC("tp_btf/dma_fence_wait_end")
int BPF_PROG(fence_wait_end)
{
	struct thread *thread = user_thread();

	if (thread && thread->fence_ns) {
		end_wait(ctx, thread, thread->fence_ns, FENCE_WAIT);
		thread->fence_ns = 0;
	}
	return 0;
}

/*
 * poll() asks each file twice: before it sleeps, with a function to queue it, and after. If the
 * fence was not ready then and is now, that is what the thread slept for.
 */
static __always_inline int on_poll(void *context, struct poll_table_struct *table, __u32 ready,
				   enum fence_wait how)
{
	struct thread *thread = user_thread();

	if (!thread || !table)
		return 0;
	if (BPF_CORE_READ(table, _qproc)) {
		thread->poll_ns = ready ? 0 : bpf_ktime_get_ns();
		thread->poll_table = (__u64)table;
		/* The poll's own wake-up is the only one that it may have in between. */
		thread->poll_sleeps = bpf_get_current_task_btf()->nvcsw + 1;
	} else if (ready && thread->poll_ns) {
		if (thread->poll_table == (__u64)table &&
		    thread->poll_sleeps == bpf_get_current_task_btf()->nvcsw)
			end_wait(context, thread, thread->poll_ns, how);
		thread->poll_ns = 0;
	}
	return 0;
}

SEC("fexit/dma_buf_poll")
int BPF_PROG(dma_buf_polled, struct file *file, struct poll_table_struct *table, __u32 ready)
{
	return on_poll(ctx, table, ready, FENCE_DMA_BUF_POLL);
}

SEC("fexit/sync_file_poll")
int BPF_PROG(sync_file_polled, struct file *file, struct poll_table_struct *table, __u32 ready)
{
	return on_poll(ctx, table, ready, FENCE_SYNC_FILE_POLL);
}
