/* Attaches to a thread, interrupts it, repairs its system call, and detaches. */
#include "stack-sampler/sampling/stops.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "common/util/clock.h"
#include "stack-sampler/sampling/transfers.h"

#define STOPS_MAX 64
/* A thread on a CPU stops at once. Waiting for it keeps other work from prolonging its stop. */
#define PROMPT_STOP_NS (500 * NS_PER_US)

/* As a call's result, it makes the kernel restart the call, unless a signal's handler runs. */
#define ERESTARTNOHAND 514
/* This one would go on through restart_syscall(), for which a new seccomp filter may kill. */
#define ERESTART_RESTARTBLOCK 516
#define USER32_CODE_SEGMENT 0x23

/* What waitid() reports. Anything else is a signal on its way to the thread, or a job's stop. */
#define STATUS_INTERRUPTED (SIGTRAP | PTRACE_EVENT_STOP << 8)

static struct thread_stop {
	pid_t tid; /* 0: free */
	struct sampled_process *process;
	stop_fn *callback;
	void *userdata;
} stops[STOPS_MAX];

static struct thread_stop *find_stop(pid_t tid)
{
	for (struct thread_stop *stop = stops; stop < stops + STOPS_MAX; stop++)
		if (stop->tid == tid)
			return stop;
	return NULL;
}

static void forget(struct thread_stop *stop)
{
	sampled_process_unref(stop->process);
	*stop = (struct thread_stop){ 0 };
}

static bool is_signal(int status)
{
	return status > 0 && status < NSIG;
}

static long ptrace_number(enum __ptrace_request request, pid_t tid, uintptr_t number)
{
	return ptrace(request, tid, NULL, (void *)number);
}

/* If it fails, the thread has been killed, and its end is still to be collected. */
static void detach(struct thread_stop *stop, int status)
{
	if (ptrace_number(PTRACE_DETACH, stop->tid, is_signal(status) ? (uintptr_t)status : 0) == 0)
		forget(stop);
}

static struct kernel_entry call_of(const struct thread_stop *stop, const struct user_regs_struct *r)
{
	const uint64_t of_64[] = { r->rdi, r->rsi, r->rdx, r->r10, r->r8, r->r9 };
	const uint64_t of_32[] = { r->rbx, r->rcx, r->rdx, r->rsi, r->rdi, r->rbp };

	return kernel_entry_decode(stop->process, (int32_t)r->orig_rax,
				   stop->process->is_32_bit ? of_32 : of_64);
}

static int64_t result_of(const struct thread_stop *stop, const struct user_regs_struct *registers)
{
	return stop->process->is_32_bit ? (int32_t)registers->rax : (int64_t)registers->rax;
}

/* A real signal would have cut the call short too. An ignored one does so only under a tracer. */
static bool may_finish_transfer(const struct thread_stop *stop, int status)
{
	struct thread_status thread = thread_read_status(&stop->process->directory, stop->tid);
	uint64_t delivered = status > 0 && status < NSIG ? UINT64_C(1) << (status - 1) : 0;

	return !((thread.pending_signals | delivered) & ~thread.ignored_signals) &&
	       !thread_has_own_filter(&thread);
}

/* It takes one change of the registers, so the thread is safe whenever we may be killed. */
static void repair_call(const struct thread_stop *stop, int status,
			struct user_regs_struct *registers, const struct kernel_entry *call)
{
	int64_t result = result_of(stop, registers);
	struct transfer_rest rest;

	/* Any other stop is that of the whole job. */
	if (status != STATUS_INTERRUPTED && !is_signal(status))
		return;
	/* close() has given up its descriptor even if it fails. */
	if ((result == -EINTR && !kernel_entry_is(call, "close")) ||
	    result == -ERESTART_RESTARTBLOCK)
		registers->rax = (unsigned long long)-ERESTARTNOHAND;
	else if (result <= 0 ||
		 !transfer_is_cut_short(stop->process, call, (uint64_t)result, &rest) ||
		 !may_finish_transfer(stop, status) ||
		 !transfer_hand_over(stop->process, &rest, registers))
		return;
	ptrace(PTRACE_SETREGS, stop->tid, NULL, registers);
}

static void handle_stop(struct thread_stop *stop, int status)
{
	struct user_regs_struct registers;
	struct kernel_entry call;
	bool is_in_call;

	/* Code of the other size, as under Wine or after an exec, has other numbers for its calls.
	 */
	if (ptrace(PTRACE_GETREGS, stop->tid, NULL, &registers) < 0 ||
	    (registers.cs == USER32_CODE_SEGMENT) != stop->process->is_32_bit) {
		detach(stop, status);
		return;
	}
	is_in_call = (int32_t)registers.orig_rax >= 0;
	call = call_of(stop, &registers);
	if (stop->callback)
		stop->callback(stop->userdata, &registers, is_in_call ? &call : NULL);
	if (is_in_call)
		repair_call(stop, status, &registers, &call);
	detach(stop, status);
}

/* A thread that calls exec() takes the id of its process's first thread, and ends all others. */
static void forget_ended_threads(void)
{
	for (struct thread_stop *stop = stops; stop < stops + STOPS_MAX; stop++)
		if (stop->tid && !rootfs_inode(&stop->process->directory, "task/%d", stop->tid))
			forget(stop);
}

void stops_serve(void)
{
	/* A stop is left uncollected, so that its signal is still delivered if we are killed. */
	for (siginfo_t info = { 0 };
	     waitid(P_ALL, 0, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 &&
	     info.si_pid;
	     info.si_pid = 0) {
		struct thread_stop *stop = find_stop(info.si_pid);

		if (info.si_code != CLD_TRAPPED) {
			waitpid(info.si_pid, NULL, WNOHANG | __WALL);
			if (stop)
				forget(stop);
		} else if (!stop) {
			detach(&(struct thread_stop){ .tid = info.si_pid }, info.si_status);
			forget_ended_threads();
		} else {
			handle_stop(stop, info.si_status);
		}
	}
}

int stop_thread(struct sampled_process *process, pid_t tid, stop_fn *callback, void *userdata)
{
	struct timespec patience = ns_to_timespec(PROMPT_STOP_NS);
	struct thread_stop *stop = find_stop(0);
	sigset_t child;

	if (!stop || find_stop(tid))
		return -EBUSY;
	if (ptrace_number(PTRACE_SEIZE, tid, 0) < 0)
		return negative_errno();
	ptrace_number(PTRACE_INTERRUPT, tid, 0);
	*stop = (struct thread_stop){ tid, .process = sampled_process_ref(process),
				      .callback = callback, .userdata = userdata };
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	while (stop->tid && sigtimedwait(&child, NULL, &patience) > 0)
		stops_serve();
	return 0;
}

void stops_cancel(const void *userdata)
{
	for (struct thread_stop *stop = stops; stop < stops + STOPS_MAX; stop++)
		if (stop->userdata == userdata)
			stop->callback = NULL;
}

bool stop_is_pending(pid_t tid)
{
	return find_stop(tid);
}

bool stops_are_pending(void)
{
	for (const struct thread_stop *stop = stops; stop < stops + STOPS_MAX; stop++)
		if (stop->tid)
			return true;
	return false;
}
