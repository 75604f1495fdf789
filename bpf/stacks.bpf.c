/* The programs that the daemon runs to get and name a sleeping thread's kernel stack. */
#include "bpf/sleepers.bpf.h"

/* The kernel's own lookup spares the daemon CAP_SYSLOG, and a copy of all symbols. */
__u64 symbol_address;
char symbol_name[SYMBOL_SIZE];

SEC("raw_tp")
int name_symbol(void *context)
{
	BPF_SNPRINTF(symbol_name, sizeof(symbol_name), "%ps", symbol_address);
	return 0;
}

/* The stack goes out with the stall, when the ioctl returns. */
SEC("iter/task")
int save_stack(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	struct thread *thread = task ? bpf_task_storage_get(&threads, task, NULL, 0) : NULL;
	__u64 entered_ns = thread ? thread->entered_ns : 0;

	if (wants_watch) {
		wants_watch = false;
		start_watch(WATCH_PERIOD_NS);
	}
	if (!entered_ns || task->__state == 0)
		return 0;
	bpf_get_task_stack(task, &thread->stack, sizeof(thread->stack), 0);
	thread->stack_wait_ns = bpf_ktime_get_ns() - entered_ns;
	thread->stack_start_ns = entered_ns;
	return 0;
}
