/* Takes a sample of a thread in the way that disturbs it least, or reuses its last one. */
#include "stack-sampler/sampling/observe.h"

#include "common/util/clock.h"
#include "stack-sampler/sampling/stops.h"
#include "stack-sampler/sampling/waits.h"

/* A stop comes late if the thread is short of CPU, or if it is in the kernel, which costs it
 * nothing. */
#define STOP_COST_MAX_NS NS_PER_MS
#define KERNEL_STOP_COST_NS (150 * NS_PER_US)

static void refuse(struct sampled_thread *thread, enum no_stack reason)
{
	if (thread == thread->set->threads[0])
		thread->set->refusal = reason;
}

static void add_regions(struct sampled_thread *thread, struct stack_sample *sample)
{
	if (thread != thread->set->threads[0])
		sample_add_regions(sample, thread->set->process, thread->status.own_tid);
}

static void on_stop(void *userdata, const struct user_regs_struct *registers,
		    const struct kernel_entry *call)
{
	struct sampled_thread *thread = userdata;
	struct sampled_process *process = thread->set->process;
	struct stack_sample *sample = take_ptr(thread->awaits_stop);

	if (sample->is_blocked) {
		wait_describe_fault(sample, process, registers);
	} else if (!sample_stopped_thread(sample, process, registers)) {
		refuse(thread, NO_STACK_DROPPED);
	} else if (call) {
		sample->call = *call;
		/* Its descriptor could be closed as soon as it runs on. */
		wait_describe(sample, process, 'R');
	}
	if (call && !kernel_entry_is(call, "restart_syscall"))
		thread->restarted = call->type;
	thread->stopped_ns +=
		MIN(monotonic_ns() - thread->asked_ns,
		    call || sample->is_blocked ? KERNEL_STOP_COST_NS : STOP_COST_MAX_NS);
}

/* A filter of the program's own may kill it for the calls with which an interrupted one goes on. */
static bool has_own_filter(const struct sampled_thread *thread)
{
	static uint64_t inherited = UINT64_MAX;
	_cleanup_rootfs_ struct rootfs self = { .fd = -1 };

	if (thread->status.seccomp_filters == 0)
		return false;
	if (inherited == UINT64_MAX && rootfs_init(&self, "/proc/self") == 0)
		inherited = thread_read_status(&self, getpid()).seccomp_filters;
	return thread->status.seccomp_filters > inherited;
}

/* Returns whether the sample has been filled in, or will be. */
static bool stop_for(struct sampled_thread *thread, struct stack_sample *sample)
{
	struct sampled_process *process = thread->set->process;
	int r;

	if (has_own_filter(thread)) {
		refuse(thread, NO_STACK_SECCOMP);
		return false;
	}
	thread->awaits_stop = sample;
	thread->asked_ns = monotonic_ns();
	r = stop_thread(process, thread->tid, on_stop, thread);
	if (r == -EPERM)
		refuse(thread, thread_read_status(&process->directory, thread->tid).tracer
				       ? NO_STACK_DEBUGGER
				       : NO_STACK_NOT_ALLOWED);
	return r == 0;
}

static bool can_afford_stop(const struct sampled_thread *thread)
{
	return !stop_is_pending(thread->tid) &&
	       thread->stopped_ns * STOP_BUDGET_DIVISOR <= monotonic_ns() - thread->set->start_ns;
}

static struct thread_observation *observe_running(struct sampled_thread *thread, bool may_stop)
{
	bool is_pending = stop_is_pending(thread->tid);
	bool stops = may_stop && can_afford_stop(thread);
	struct stack_sample *sample = stops ? sample_set_add_sample(thread->set) : NULL;
	/* Until it stops, it cannot leave the call that it is in. */
	struct thread_observation *observation = sample_set_observe(
		thread->set, thread, THREAD_RUNNING, is_pending ? thread->latest : sample);

	if (!is_pending)
		thread->latest = sample;
	if (sample && stop_for(thread, sample))
		add_regions(thread, sample);
	return observation;
}

static bool fill_blocked(struct sampled_thread *thread, struct stack_sample *sample,
			 const struct thread_position *position)
{
	struct sampled_process *process = thread->set->process;

	sample->is_blocked = true;
	if (!memory_map_stack_end(process->map, position->sp))
		sampled_process_renew_map(process, true);
	if (!sample_blocked_thread(sample, process, position))
		refuse(thread, NO_STACK_DROPPED);
	sample->call = kernel_entry_decode(process, position->number, position->arguments);
	if (kernel_entry_is(&sample->call, "restart_syscall") && thread->restarted)
		sample->call.type = thread->restarted;
	/* If it has had a CPU meanwhile, the copy may be of another moment than the registers. */
	if (thread_read_schedule(&process->directory, thread->tid).slices !=
	    thread->schedule.slices)
		sample_drop_stack(sample);
	wait_describe(sample, process, thread->stat.state);
	add_regions(thread, sample);
	return sample->bytes;
}

static struct thread_observation *observe_blocked(struct sampled_thread *thread,
						  const struct thread_position *position,
						  bool may_stop)
{
	struct sample_set *set = thread->set;
	struct stack_sample *sample = sample_set_add_sample(set);
	struct thread_stat stat = thread_read_stat(&set->process->directory, thread->tid);
	struct thread_observation *observation;
	bool has_stack;

	thread->latest = NULL;
	if (stat.state == 'T' || (stat.state == 't' && !stop_is_pending(thread->tid)))
		refuse(thread, stat.state == 'T' ? NO_STACK_STOPPED : NO_STACK_DEBUGGER);
	if (!sample || !stat.state || stat.state == 'T' || stat.state == 't')
		return NULL;
	thread->stat = stat;
	observation = sample_set_observe(set, thread, THREAD_BLOCKED, sample);
	has_stack = fill_blocked(thread, sample, position);
	thread->latest = has_stack ? sample : NULL;
	/* Only its registers say which page it wants. It stops once that has been read. */
	if (has_stack && position->number < 0 && may_stop && can_afford_stop(thread)) {
		if (!set->has_fault)
			sampled_process_renew_map(set->process, true);
		set->has_fault = true;
		stop_for(thread, sample);
	}
	return observation;
}

struct thread_observation *observe_thread(struct sampled_thread *thread, bool may_stop)
{
	const struct rootfs *directory = &thread->set->process->directory;
	struct thread_schedule now = thread_read_schedule(directory, thread->tid);
	bool has_moved = !now.slices || now.slices != thread->schedule.slices;
	struct thread_position position;
	int r = thread_read_position(directory, thread->tid, &position);

	if (r == -EPERM || r == -EACCES)
		refuse(thread, NO_STACK_NOT_ALLOWED);
	if (thread->status.tracer && thread->status.tracer != getpid()) {
		refuse(thread, NO_STACK_DEBUGGER);
		return NULL;
	}
	if (r < 0)
		return NULL;
	thread->schedule = now;
	if (!thread->first_schedule.slices)
		thread->first_schedule = now;
	/* A thread that has been woken is still in its call, which a stop would interrupt. */
	if (!has_moved && thread->latest && thread->latest->is_blocked)
		return sample_set_observe(thread->set, thread,
					  position.is_running ? THREAD_RUNNABLE : THREAD_BLOCKED,
					  thread->latest);
	return position.is_running ? observe_running(thread, may_stop)
				   : observe_blocked(thread, &position, may_stop);
}

void observe_cancel(struct sample_set *set)
{
	for (size_t i = 0; i < set->thread_count; i++)
		stops_cancel(set->threads[i]);
}
