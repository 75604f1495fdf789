/* Attaches to a thread, interrupts it, and detaches as soon as its system call is whole again. */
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
/* Both "syscall" and "int $0x80". */
#define CALL_INSTRUCTION_SIZE 2
#define USER32_CODE_SEGMENT 0x23

/* What waitid() reports. Anything else is a signal on its way to the thread, or a job's stop. */
#define STATUS_INTERRUPTED (SIGTRAP | PTRACE_EVENT_STOP << 8)
#define STATUS_SYSTEM_CALL (SIGTRAP | 0x80)

static struct thread_stop {
	pid_t tid;       /* 0: free */
	bool is_in_call; /* for a part of its transfer */
	struct sampled_process *process;
	stop_fn *callback;
	void *userdata;
	/* While it finishes a transfer: */
	struct transfer *transfer;
	struct user_regs_struct result; /* what it returns to its caller with */
	uint64_t part_size;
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
	free(stop->transfer);
	*stop = (struct thread_stop){ 0 };
}

static bool is_signal(int status)
{
	return status > 0 && status <= SIGRTMAX;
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

static unsigned long long *argument_register(const struct thread_stop *stop,
					     struct user_regs_struct *r, size_t index)
{
	unsigned long long *const of_64[] = { &r->rdi, &r->rsi, &r->rdx, &r->r10, &r->r8, &r->r9 };
	unsigned long long *const of_32[] = {
		&r->rbx, &r->rcx, &r->rdx, &r->rsi, &r->rdi, &r->rbp
	};

	return (stop->process->is_32_bit ? of_32 : of_64)[index];
}

static int64_t result_of(const struct thread_stop *stop, const struct user_regs_struct *registers)
{
	return stop->process->is_32_bit ? (int32_t)registers->rax : (int64_t)registers->rax;
}

/* Signals that a thread ignores interrupt it only because it is traced. */
static bool has_only_ignored_signals(const struct thread_stop *stop, int delivered)
{
	struct thread_status status = thread_read_status(&stop->process->directory, stop->tid);
	uint64_t signals =
		status.pending_signals | (delivered ? UINT64_C(1) << (delivered - 1) : 0);

	return signals && !(signals & ~status.ignored_signals);
}

static void end_transfer(struct thread_stop *stop, int status)
{
	ptrace(PTRACE_SETREGS, stop->tid, NULL, &stop->result);
	detach(stop, status);
}

/* Sends the thread back to its system call instruction, with the arguments for the next part. */
static void transfer_more(struct thread_stop *stop)
{
	struct user_regs_struct registers = stop->result;
	struct kernel_entry call;

	stop->part_size = transfer_next(stop->transfer, stop->result.rax, &call);
	if (stop->part_size == 0) {
		end_transfer(stop, 0);
		return;
	}
	for (size_t i = 0; i < CALL_ARGUMENTS; i++)
		*argument_register(stop, &registers, i) = call.arguments[i];
	registers.rax = (unsigned long long)call.number;
	registers.orig_rax = (unsigned long long)-1;
	registers.rip -= CALL_INSTRUCTION_SIZE;
	stop->is_in_call = false;
	ptrace(PTRACE_SETREGS, stop->tid, NULL, &registers);
	ptrace_number(PTRACE_SYSCALL, stop->tid, 0);
}

static void follow_transfer(struct thread_stop *stop, int status)
{
	struct user_regs_struct registers = { 0 };
	int64_t moved;

	if (status == STATUS_SYSTEM_CALL && stop->is_in_call) {
		ptrace(PTRACE_GETREGS, stop->tid, NULL, &registers);
		moved = result_of(stop, &registers);
		stop->result.rax += (uint64_t)MAX(moved, 0);
		if (moved == (int64_t)stop->part_size || has_only_ignored_signals(stop, 0))
			transfer_more(stop);
		else
			end_transfer(stop, 0);
	} else if (status == STATUS_SYSTEM_CALL || status == STATUS_INTERRUPTED ||
		   (is_signal(status) && has_only_ignored_signals(stop, status))) {
		stop->is_in_call |= status == STATUS_SYSTEM_CALL;
		ptrace_number(PTRACE_SYSCALL, stop->tid, 0);
	} else {
		/* A real signal would have cut the call short too. */
		end_transfer(stop, status);
	}
}

static void finish_call(struct thread_stop *stop, int status, struct user_regs_struct *registers,
			const struct kernel_entry *call)
{
	int64_t result = result_of(stop, registers);

	if (status != STATUS_INTERRUPTED &&
	    !(is_signal(status) && has_only_ignored_signals(stop, status))) {
		detach(stop, status);
		return;
	}
	/* close() has given up its descriptor even if it fails. */
	if (result == -EINTR && !kernel_entry_is(call, "close")) {
		registers->rax = (unsigned long long)-ERESTARTNOHAND;
		ptrace(PTRACE_SETREGS, stop->tid, NULL, registers);
	}
	stop->transfer = result > 0 ? transfer_resume(stop->process, call, (uint64_t)result) : NULL;
	stop->result = *registers;
	if (stop->transfer)
		transfer_more(stop);
	else
		detach(stop, status);
}

static void handle_first_stop(struct thread_stop *stop, int status)
{
	struct user_regs_struct registers;
	uint64_t arguments[CALL_ARGUMENTS];
	struct kernel_entry call;
	bool is_in_call;

	/* Code of the other size, as under Wine or after an exec, has other numbers for its calls.
	 */
	if (ptrace(PTRACE_GETREGS, stop->tid, NULL, &registers) < 0 ||
	    (registers.cs == USER32_CODE_SEGMENT) != stop->process->is_32_bit) {
		detach(stop, status);
		return;
	}
	for (size_t i = 0; i < CALL_ARGUMENTS; i++)
		arguments[i] = *argument_register(stop, &registers, i);
	is_in_call = (int32_t)registers.orig_rax >= 0;
	call = kernel_entry_decode(stop->process, (int32_t)registers.orig_rax, arguments);
	if (stop->callback)
		stop->callback(stop->userdata, &registers, is_in_call ? &call : NULL);
	if (is_in_call)
		finish_call(stop, status, &registers, &call);
	else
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
		} else if (stop->transfer) {
			follow_transfer(stop, info.si_status);
		} else {
			handle_first_stop(stop, info.si_status);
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
	if (ptrace_number(PTRACE_SEIZE, tid, PTRACE_O_TRACESYSGOOD) < 0)
		return negative_errno();
	ptrace_number(PTRACE_INTERRUPT, tid, 0);
	*stop = (struct thread_stop){ tid, .process = sampled_process_ref(process),
				      .callback = callback, .userdata = userdata };
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	while (stop->tid && !stop->transfer && sigtimedwait(&child, NULL, &patience) > 0)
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
