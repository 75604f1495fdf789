/*
 * Stops a running thread for a moment with ptrace, and puts right any system call that the stop
 * has interrupted. Only the main thread may use this, with SIGCHLD blocked.
 */
#pragma once

#include <sys/user.h>

#include "stack-sampler/sampling/system-calls.h"

/* Runs while the thread stands still. `call` is NULL unless it was leaving a system call. */
typedef void stop_fn(void *userdata, const struct user_regs_struct *registers,
		     const struct kernel_entry *call);

/*
 * A thread stops only on its way back to its own code, so the callback can come later, from
 * stops_serve(). If the thread ends first, there is none. -EBUSY: it has been asked already.
 */
int stop_thread(struct sampled_process *process, pid_t tid, stop_fn *callback, void *userdata);

/* Drops the callbacks that have this argument. Their threads still stop, and are let go. */
void stops_cancel(const void *userdata);

/* Handles the threads that have stopped. Call it on SIGCHLD. */
void stops_serve(void);

bool stop_is_pending(pid_t tid);
bool stops_are_pending(void);
